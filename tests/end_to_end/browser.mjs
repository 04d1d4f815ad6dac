// Works a browser for browser.py. Each line of the input is a JSON list of an action's name and its
// arguments, and is answered by a line with {"value": ...} or {"error": ...}.
//   node browser.mjs chrome|firefox EXECUTABLE light|dark
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const puppeteer = createRequire(new URL("../../src/report/web/", import.meta.url))(
  "puppeteer-core",
);
const [name, executablePath, scheme] = process.argv.slice(2);
const isChrome = name === "chrome";
const browser = await puppeteer.launch({
  browser: name,
  executablePath,
  timeout: 120_000,
  args: isChrome ? ["--no-sandbox", "--disable-gpu", "--disable-quic"] : [],
  // Firefox can change its colour scheme only here.
  extraPrefsFirefox: { "layout.css.prefers-color-scheme.content-override": +(scheme === "light") },
});
const page = await browser.newPage();
page.setDefaultTimeout(120_000);

let problems = [];
page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
page.on("pageerror", (error) => problems.push(error.message));
page.on("request", (request) => {
  if (!/^(file|data|about):/.test(request.url())) problems.push(`it asked for ${request.url()}`);
});

/** Waits until what an action set off has been drawn. */
function settle() {
  return page.evaluate(async () => {
    for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
  });
}

async function withKeys(keys, action) {
  for (const key of keys) await page.keyboard.down(key);
  await action();
  for (const key of keys) await page.keyboard.up(key);
}

const actions = {
  async open(url, width, height, isDark, hasTouch) {
    await page.goto("about:blank");
    await page.setViewport({ width, height, hasTouch: isChrome && hasTouch });
    if (isChrome) {
      await page.emulateMediaFeatures([
        { name: "prefers-color-scheme", value: isDark ? "dark" : "light" },
      ]);
    }
    await page.goto(url);
  },
  resize: (width, height) => page.setViewport({ ...page.viewport(), width, height }),
  async click(selector) {
    for (const candidate of await page.$$(selector)) {
      if (await candidate.evaluate((it) => it.checkVisibility())) return candidate.click();
    }
    throw new Error("no such element is visible");
  },
  type: (text) => page.keyboard.type(text),
  press: (...keys) => withKeys(keys.slice(0, -1), () => page.keyboard.press(keys.at(-1))),
  mouse: (method, values, keys) => withKeys(keys, () => page.mouse[method](...values)),
  /** Moves all fingers together. Each is a list of the points that it passes. */
  async touch(...fingers) {
    const touches = [];
    for (const [first] of fingers) touches.push(await page.touchscreen.touchStart(...first));
    for (let step = 1; step < fingers[0].length; step++) {
      for (const [index, touch] of touches.entries()) await touch.move(...fingers[index][step]);
    }
    for (const touch of touches) await touch.end();
  },
  screenshot: async (path, fullPage) => void (await page.screenshot({ path, fullPage })),
};

const questions = {
  evaluate: (expression) => page.evaluate(expression),
  takeProblems() {
    const taken = problems;
    problems = [];
    return taken;
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const [request, ...values] = JSON.parse(line);
  try {
    const value = await (actions[request] ?? questions[request])(...values);
    if (request in actions) await settle();
    console.log(JSON.stringify({ value: request in actions ? null : (value ?? null) }));
  } catch (error) {
    console.log(JSON.stringify({ error: String(error) }));
  }
}
await browser.close();
