// Uses a page in Chromium as a person would, and prints what it saw as JSON.
//   node drive_page.mjs CHROMIUM PAGE [SEARCH [SCREENSHOT_PREFIX]]
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const { chromium } = createRequire(new URL("../../src/report/web/", import.meta.url))(
  "playwright-core",
);
const [executablePath, file, search, screenshots] = process.argv.slice(2);
const browser = await chromium.launch({
  executablePath,
  args: ["--disable-gpu", "--disable-quic"],
});
const page = await browser.newPage({ viewport: { width: 1100, height: 900 } });
const seen = { errors: [], requests: [] };
page.on("console", (message) => message.type() === "error" && seen.errors.push(message.text()));
page.on("pageerror", (error) => seen.errors.push(error.message));
page.on(
  "request",
  (request) => /^(file|data):/.test(request.url()) || seen.requests.push(request.url()),
);
const settle = () =>
  page.evaluate(
    () =>
      new Promise((done) =>
        requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done))),
      ),
  );
const shoot = async (name) =>
  screenshots &&
  page.screenshot({ path: `${screenshots}-${name}.png`, fullPage: name !== "kernel" });
const rows = () =>
  page
    .locator("main section:has(input) > div tbody tr")
    .evaluateAll((all) => all.map((row) => [...row.cells].map((cell) => cell.dataset.value)));

await page.goto(pathToFileURL(file).href);
await settle();
seen.ready_ms = await page.evaluate(() => performance.now());
seen.text = await page.locator("main").innerText();
seen.charts = await page.locator("canvas").count();
seen.split = await page
  .locator(".legend li")
  .evaluateAll((all) => all.map((it) => Number(it.dataset.value)));
seen.rows = await rows();
await shoot("light");
if (search) {
  await page.locator("#kernels").getByRole("button", { name: "Count" }).press("Enter");
  seen.by_count = await rows();
  await page.getByRole("searchbox").fill(search);
  seen.found = await rows();
  await page.locator("#kernels .link").first().press("Enter");
  await settle();
  seen.dialog = await page.locator("dialog").innerText();
  seen.dialog_charts = await page.locator("dialog canvas").count();
  await shoot("kernel");
  await page.keyboard.press("Escape");
  await page.getByRole("searchbox").fill("");
}
await page.setViewportSize({ width: 375, height: 700 });
await page.emulateMedia({ colorScheme: "dark" });
await settle();
seen.fits_a_phone = await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth);
seen.dark_background = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
await shoot("phone");
await browser.close();
console.log(JSON.stringify(seen));
