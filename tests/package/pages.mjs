// Reads what app/page.js reports.

/** The outcome of the page at `url`, with any uncaught errors. */
export async function outcomeAt(newPage, url) {
  const page = await newPage();
  const uncaught = [];
  page.on('pageerror', (error) => uncaught.push(error.message));
  const reported = new Promise((resolve) => {
    page.on('console', (message) => {
      const json = /^outcome (.*)/.exec(message.text())?.[1];
      if (json) resolve(JSON.parse(json));
    });
  });
  await page.goto(url, { timeout: 0 });
  return { ...(await reported), uncaught };
}
