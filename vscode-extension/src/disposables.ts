import type { Disposable } from "vscode";

/** Something whose listeners and other resources end with it. */
export class Owner implements Disposable {
  private readonly owned: Disposable[] = [];

  protected own<T extends Disposable>(resource: T): T {
    this.owned.push(resource);
    return resource;
  }

  dispose(): void {
    for (const resource of this.owned.splice(0)) resource.dispose();
  }
}

/** Runs an action once requests for it have paused. */
export class Debouncer implements Disposable {
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly action: () => unknown,
    private readonly milliseconds = 150,
  ) {}

  schedule(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(this.action, this.milliseconds);
  }

  dispose(): void {
    clearTimeout(this.timer);
  }
}
