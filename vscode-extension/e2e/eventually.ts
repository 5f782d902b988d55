import { setTimeout as sleep } from "node:timers/promises";

/** Generous, since it is only ever used up by a test that fails. */
export const TIMEOUT_MS = 60_000;

/** Repeats `attempt` until it stops throwing. */
export async function eventually<T>(attempt: () => Promise<T>): Promise<T> {
  const deadline = Date.now() + TIMEOUT_MS;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(100);
    }
  }
}
