// Photographs every surface of the packaged extension into build/screenshots/, and copies the ones that the docs use
// into docs/images/. It needs what the editor tests and the agent tests need.
import fs from 'node:fs';
import path from 'node:path';
import { type Editor, startEditor } from '../test/editor/rig/editor';
import { findEditor } from '../test/editor/rig/install';
import { stageShowcase } from '../test/editor/rig/showcase';
import { gone, reads, type Window } from '../test/editor/rig/window';
import { ROOT, Sandbox } from '../test/support/sandbox';

const FOLDER = path.join(ROOT, 'build', 'screenshots');
const IN_DOCS = { overview: 'dark', 'plan-page': 'light', review: 'dark' };
const THEMES = {
  dark: { name: 'Dark Modern', workbench: 'vs-dark' },
  light: { name: 'Light Modern', workbench: 'vs' },
  contrast: { name: 'Dark High Contrast', workbench: 'hc-black' },
};
const SETTINGS = {
  'belay.notifications': 'off',
  'breadcrumbs.enabled': false,
  'workbench.layoutControl.enabled': false,
  'window.commandCenter': false,
  'window.title': '${rootName}',
  'editor.fontSize': 13,
};
const STUCK = /^Store prices/;
const READY = /^Add pagination/;
const LABEL = { position: { x: 80, y: 10 } };

/** Each brings one surface into view, starting from the plans view with no editor open. */
const SCENES: Record<string, (window: Window) => Promise<unknown>> = {
  async overview(window) {
    await window.row(STUCK).click(LABEL);
    await reads(window.planPage, 'Reset stuck plan');
    await window.row(/^Rebuild the product images, stale/).waitFor();
    await window.row(/^migrate/).waitFor();
    await window.page.mouse.move(1, 1);
  },
  async 'plan-page'(window) {
    await window.row(READY).click(LABEL);
    await reads(window.planPage, 'Offsets or cursors?');
    for (const group of [/^endpoint/, /^Decisions/]) await window.row(group).click(LABEL);
    await window.row(/^Offsets or cursors/).waitFor();
    await window.page.mouse.move(1, 1);
  },
  async 'plan-page-end'(window) {
    await window.row(READY).click(LABEL);
    await window.planPage.locator('summary', { hasText: 'endpoint' }).click();
    await window.planPage.getByRole('heading', { name: 'Steps' }).evaluate((heading) => heading.scrollIntoView());
  },
  async review(window) {
    await window.row(READY).click(LABEL);
    await window.row(/^Checkpoints/).click(LABEL);
    await window.clickInline(READY, 'View Changes');
    await reads(window.page.locator('.multiDiffEntry'), 'MAX_LIMIT');
    await window.page.mouse.move(1, 1);
  },
  async strategy(window) {
    await window.clickInline(/^Retry failed webhooks/, 'Open Strategy');
    await reads(window.editor.locator('.codelens-decoration'), 'Approve');
    await window.raiseHover(window.status, 'stuck');
  },
  async output(window) {
    await window.row(/^Rebuild/).click(LABEL);
    await reads(window.planPage, 'steps in');
    await window.command('Belay: Show Output');
    await window.pick('Store prices');
    await reads(window.terminal, 'backfill');
    await window.raiseHover(window.row(STUCK), 'Keeps', LABEL.position);
  },
  async 'new-plan'(window) {
    await window.openFile('prices.plan.yaml');
    await reads(window.editor.locator('.codelens-decoration'), 'Run plan');
    await window.command('Belay: New Plan…');
    await window.answer('What should be done', 'Send a receipt when an order is paid');
    await reads(window.choices, 'Plan first');
  },
  async menu(window) {
    await window.command('Belay: Run Health Check');
    await window.toast('health check').waitFor();
    await window.contextMenu(STUCK);
  },
  async walkthrough(window) {
    await window.command('Belay: Open Walkthrough');
    await window.editor.getByRole('button', { name: 'Run Example Plan' }).waitFor();
  },
};

async function clear(window: Window) {
  await window.page.keyboard.press('Escape');
  if (await window.terminal.count()) await window.command('Terminal: Kill All Terminals');
  if (await window.toasts.count()) await window.clearNotifications();
  await window.command('View: Close All Editors');
  await window.view.locator('.composite.title').hover();
  await window.view.getByRole('button', { name: 'Collapse All' }).click();
}

async function photograph(editor: Editor, shop: string) {
  const window = await editor.open(shop);
  await window.openView();
  const { x, width } = await window.view.boundingBox();
  await window.page.mouse.move(x + width, 400);
  await window.page.mouse.down();
  await window.page.mouse.move(480, 400, { steps: 4 });
  await window.page.mouse.up();
  for (const [theme, { name, workbench }] of Object.entries(THEMES)) {
    await window.command('Preferences: Color Theme');
    await reads(window.choices, 'Modern');
    await window.quickInput.locator('input[type="text"]').fill(name);
    await window.pick(name);
    await window.page.locator(`.monaco-workbench.${workbench}`).waitFor();
    for (const [scene, show] of Object.entries(SCENES)) {
      if (theme === 'contrast' && scene !== 'overview' && scene !== 'plan-page') continue;
      const file = path.join(FOLDER, `${scene}-${theme}.png`);
      // A scene that fails is photographed too, to show why.
      await show(window).catch((error) => {
        console.error(error);
        process.exitCode = 1;
      });
      await gone(window.page.locator('[id="status.progress"]'));
      await window.page.screenshot({ path: file });
      console.log(path.relative(ROOT, file));
      await clear(window);
    }
  }
}

async function main() {
  const installed = await findEditor();
  const box = new Sandbox();
  try {
    const shop = await stageShowcase(box);
    const options = { settings: SETTINGS, viewport: { width: 1360, height: 820 }, scale: 1.5 };
    const editor = await startEditor(installed, box, options);
    await photograph(editor, shop).finally(() => editor.close());
  } finally {
    await box.close();
  }
  if (process.exitCode) return;
  for (const [scene, theme] of Object.entries(IN_DOCS)) {
    fs.cpSync(path.join(FOLDER, `${scene}-${theme}.png`), path.join(ROOT, 'docs', 'images', `${scene}.png`));
  }
}

void main();
