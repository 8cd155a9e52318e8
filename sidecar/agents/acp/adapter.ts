import { Report } from '../report';
import type { Adapter } from '../types';
import { GEMINI_CHATTER, geminiArguments, isGeminiProgram } from './gemini';
import { converse } from './session';

export const acp: Adapter = {
  prepare: (request) =>
    Promise.resolve({
      args: [...request.program.args, ...geminiArguments(request)],
      env: {},
      attach(streams, emit) {
        const report = new Report(emit);
        report.readErrors(streams.stderr, (line) => GEMINI_CHATTER.test(line));
        report.watchInput(streams.stdin);
        const conversation = converse(request, streams, report);
        return {
          interrupt: conversation.cancel,
          async finish(exit) {
            report.flush();
            await conversation.close();
            return report.outcome(exit);
          },
        };
      },
    }),

  // The protocol says nothing of an agent's interactive program, so only Gemini's is known.
  interactive: (program, model, conversation) =>
    isGeminiProgram(program)
      ? [
          ...program.args.filter((arg) => arg !== '--acp' && arg !== '--experimental-acp'),
          ...(model === null ? [] : ['--model', model]),
          ...(conversation === null ? [] : ['--resume', conversation]),
        ]
      : null,
};
