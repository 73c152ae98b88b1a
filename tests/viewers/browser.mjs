// Lends one Chromium to a test. Each line of input is a JSON string: the body of an async function
// of `page`. Each line of output has its result, and whatever went wrong in the page meanwhile.
// Usage: node browser.mjs CHROMIUM
import { createInterface } from 'node:readline';
import { chromium } from 'playwright-core';

const AsyncFunction = (async () => {}).constructor;
const browser = await chromium.launch({ executablePath: process.argv[2] });
const page = await browser.newPage({ offline: true });
const faults = [];
page.setDefaultTimeout(30_000);
page.on('pageerror', (error) => faults.push(error.stack || error.message));
page.on('console', (message) => faults.push(`console: ${message.text()}`));
page.on('request', (request) => request.isNavigationRequest() || faults.push(`request: ${request.url()}`));
page.on('dialog', (dialog) => {
  faults.push(`dialog: ${dialog.message()}`);
  return dialog.dismiss();
});
for await (const line of createInterface({ input: process.stdin })) {
  const result = await new AsyncFunction('page', JSON.parse(line))(page).catch((error) => {
    faults.push(error.stack);
  });
  console.log(JSON.stringify({ result: result ?? null, faults: faults.splice(0) }));
}
await browser.close();
