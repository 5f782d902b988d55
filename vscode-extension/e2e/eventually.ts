import { setTimeout as sleep } from "node:timers/promises";

/** Generous, since only a test that fails uses it up. Set PATIENCE, in seconds, while writing one. */
export const TIMEOUT_MS = Number(process.env.PATIENCE ?? 90) * 1000;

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
