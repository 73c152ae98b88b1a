// Times the HTML page in Chromium, from the input to the painted frame.
// Usage: node page_speed.mjs CHROMIUM PAGE
import { statSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';

const RUNS = 5;
const [executablePath, file] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath });
const times = new Map();

async function measure(page, name, start) {
  const took = await page.evaluate((since) => new Promise((done) =>
    requestAnimationFrame(() => setTimeout(() => done(performance.now() - since)))), start);
  times.set(name, [...(times.get(name) ?? []), took]);
}

async function time(page, name, action, rest = 200) {
  await page.waitForTimeout(rest);
  const start = await page.evaluate(() => performance.now());
  await action();
  await measure(page, name, start);
}

async function pointIn(page, selector, across, down) {
  const { x, y, width } = await page.locator(selector).boundingBox();
  await page.mouse.move(x + across * width, y + down);
}

for (let run = 0; run < RUNS; run++) {
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
  await page.goto(pathToFileURL(file).href);
  await page.waitForFunction(() => 'ready' in document.body.dataset);
  await measure(page, 'first drawn', 0);
  await pointIn(page, '#flame-canvas', 0.01, 80);
  await page.mouse.down();
  await time(page, 'zoom', () => page.mouse.up());
  await page.keyboard.press('/');
  await time(page, 'search', () => page.keyboard.insertText('e'));
  await page.keyboard.press('Escape');
  await pointIn(page, '#plot', 0.1, 30);
  await page.mouse.down();
  await time(page, 'drag a range', () => pointIn(page, '#plot', 0.9, 30));
  await time(page, 'release it', () => page.mouse.up(), 0);
  await time(page, 'invert', () => page.keyboard.press('i'));
  await page.close();
}
await browser.close();
console.log(`${file}: ${(statSync(file).size / 1e6).toFixed(1)} MB`);
for (const [name, all] of times) {
  all.sort((a, b) => a - b);
  console.log(`${name.padEnd(12)} median ${all[RUNS >> 1].toFixed(0)} ms, slowest ${all.at(-1).toFixed(0)} ms`);
}
