import type { AgentEvent } from '../agents/types';
import type { Price } from '../config/types';
import type { JournalEntry } from '../core/journal';
import { costOf, NO_TOKENS, toMicro } from '../core/money';

/**
 * Turns an agent's usage into ledger records as it arrives. Tokens are charged at the price in the settings, if there
 * is one. An agent's own figure then adds whatever is still missing; nothing is ever taken back.
 */
export class Meter {
  charged = 0;
  private stated = 0;
  private unpriced = false;
  private unreported = false;
  private owing = false;

  constructor(
    private readonly price: Price | null,
    private readonly journal: (entry: JournalEntry) => void,
  ) {}

  take(event: Extract<AgentEvent, { type: 'usage' | 'cost' | 'unreported' }>): void {
    if (event.type === 'unreported') {
      this.unreported = event.open;
    } else if (event.type === 'usage') {
      this.unpriced ||= this.price === null && Object.values(event.tokens).some((count) => count > 0);
      this.charge(event.model, event.tokens, this.price ? costOf(event.tokens, this.price) : 0);
    } else {
      this.unpriced = false;
      this.stated += toMicro(event.usd);
      if (this.stated > this.charged) this.charge(event.model, NO_TOKENS, this.stated - this.charged);
    }
    const open = this.unpriced || this.unreported;
    if (open !== this.owing) this.journal({ type: 'owing', open });
    this.owing = open;
  }

  private charge(model: string | null, tokens: typeof NO_TOKENS, micro: number): void {
    this.charged += micro;
    this.journal({ type: 'usage', model, tokens, micro });
  }
}
