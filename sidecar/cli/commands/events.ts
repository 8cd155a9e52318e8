import type { Command } from 'commander';
import type { Level } from '../../protocol/states';
import { planCommand } from '../arguments';
import { request } from '../engine';
import { answer, type Cell, type Style, table } from '../output';
import { localTime } from '../plan-text';

const LEVEL_STYLES: Record<Level, Style> = { debug: 'dim', info: 'plain', warn: 'yellow', error: 'red' };

export function events(program: Command): void {
  planCommand(program, 'events')
    .description("show a plan's history")
    .option('-a, --all', 'show debug events too (JSON always has them)')
    .action(async (id: string, { all }: { all?: boolean }) => {
      const history = await request('belay/events', { id });
      const shown = history.filter(({ level }) => all || level !== 'debug');
      answer(history, () =>
        table(
          shown.map(({ at, level, message }): Cell[] => [
            ['dim', localTime(at)],
            [LEVEL_STYLES[level], level],
            message,
          ]),
        ),
      );
    });
}
