// What to tell a user whose agent was denied a tool.

export const REMEDIES = {
  command: 'Add the command to `allow`, or set `permissions: commands`.',
  readOnly: 'The planner, reader and checker may only read. No setting changes that.',
  outside: 'It is outside the worktree. Use `copy` to bring files in, or a `run` step to work elsewhere.',
  unnamed: 'The agent did not say which command or files it meant. Set `permissions: commands`.',
  ownRules: "Allow it in the agent's own permission settings.",
};
