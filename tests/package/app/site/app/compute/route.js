import { computeOnThreads } from '../../../on-threads.js';
import { outcomeOf } from '../../../report.js';
import { greetOverSockets } from '../../../sockets.js';

export async function POST(request) {
  const outcome = await outcomeOf(computeOnThreads());
  const received = await greetOverSockets(await request.text()).catch(String);
  return Response.json({ ...outcome, received });
}
