// Opens a file in speedscope, in Chromium, and prints each profile's Sandwich table as JSON.
// Usage: node speedscope.mjs CHROMIUM FILE PROFILE_COUNT [SCREENSHOT]
import { chromium } from 'playwright-core';

const [executablePath, file, count, screenshot] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath });
try {
  const page = await browser.newPage({ viewport: { width: 1400, height: 1200 } });
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.message));
  page.on('dialog', (dialog) => {
    errors.push(dialog.message());
    return dialog.dismiss();
  });
  await page.goto(new URL('node_modules/speedscope/dist/release/index.html', import.meta.url).href);
  await page.setInputFiles('#file', file);
  await page.getByText('Sandwich').waitFor();
  if (screenshot) {
    await page.waitForTimeout(1000);
    await page.screenshot({ path: screenshot });
  }
  const press = async (key) => {
    await page.keyboard.press(key);
    await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  };
  await press('3');
  for (let i = 1; i < Number(count); i++) await press('p');
  const tables = [];
  for (let i = 0; i < Number(count); i++) {
    const rows = page.locator('tr:has(td + td + td):visible');
    await rows.first().waitFor();
    tables.push(await rows.evaluateAll((all) =>
      all.map((row) => [...row.cells].map((cell) => cell.textContent))));
    await press('n');
  }
  console.log(JSON.stringify({ errors, tables }));
} finally {
  await browser.close();
}
