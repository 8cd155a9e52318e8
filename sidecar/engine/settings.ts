import fs from 'node:fs';
import { DEFAULT_HOME, type HomeSettings, loadHomeSettings } from '../config/settings';
import { BelayError, messageOf } from '../protocol/errors';
import { unlessMissing } from '../system/files';
import { freeMemoryBytes, loadPerCore } from '../system/machine';
import { homeFile } from '../system/paths';
import type { Log } from './log';

/** The home settings as last read without fault. */
export class Settings {
  current: HomeSettings = DEFAULT_HOME;
  /** Set while the file is broken and this engine has never read a good one. Its caps are then unknown. */
  unknown: BelayError | null = null;
  onChange: () => void = () => undefined;
  private everRead = false;
  private stamp: string | null = null;

  constructor(
    private readonly home: string,
    private readonly log: Log,
  ) {
    this.refresh();
  }

  /** Reads the file again if it has changed. This costs one `stat`, so it is done before every use. */
  refresh(): void {
    try {
      const found = unlessMissing(() => fs.statSync(homeFile(this.home, 'settings')));
      const stamp = `${found?.ino} ${found?.size} ${found?.ctimeMs}`;
      if (stamp === this.stamp) return;
      this.stamp = stamp;
      this.current = loadHomeSettings(this.home);
      this.everRead = true;
      this.unknown = null;
      this.log.problem('settings', this.unmeasurable());
    } catch (error) {
      const meanwhile = this.everRead ? 'The last good settings stay in force.' : 'No plan starts until that is fixed.';
      const message = `${messageOf(error)}\n${meanwhile}`;
      if (!this.everRead) this.unknown = new BelayError('bad-input', message);
      this.log.problem('settings', message);
    }
    this.onChange();
  }

  private unmeasurable(): string | null {
    const { maxLoad, minFreeMemoryBytes } = this.current.machine;
    if (maxLoad > 0 && loadPerCore() === null) return 'This system has no load average, so maxLoad holds nothing.';
    const blind = minFreeMemoryBytes > 0 && freeMemoryBytes() === null;
    return blind ? 'Free memory cannot be measured on this system, so minFreeMemory holds nothing.' : null;
  }
}
