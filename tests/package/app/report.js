export const outcomeOf = (work) => work.catch(({ code, message }) => ({ code, message }));

export const report = async (work) =>
  console.info(`outcome ${JSON.stringify(await outcomeOf(work))}`);
