import { outcomeOf } from '../../../report.js';
import { greetOverSockets } from '../../../sockets.js';

export async function POST(request) {
  // Only now, since this keeps a process alive until a worker answers, and the build has none.
  const { computeOnThreads } = await import('../../../on-threads.js');
  const outcome = await outcomeOf(computeOnThreads());
  const received = await greetOverSockets(await request.text()).catch(String);
  return Response.json({ ...outcome, received });
}
