/** Everything about pipelines, timelines and structural diffs that the extension offers. */

import * as vscode from "vscode";
import { type Target, withTarget } from "../editors";
import type { Server } from "../server/server";
import { Diffs } from "./diffs";
import { Following } from "./following";
import type { Step } from "./protocol";
import { Timelines } from "./timelines";
import { TimelineView } from "./timelineView";

export function pipelineFeatures(server: Server): vscode.Disposable {
  const following = new Following(server);
  const view = new TimelineView(server);
  const diffs = new Diffs(server);
  const timelines = new Timelines(server, view, diffs);
  const showCause = async (target: Target) => {
    if (await following.ensureFollowed(target)) await timelines.showCause(target);
  };
  const commands = {
    followPipeline: withTarget(async (target) => {
      await following.follow(target);
    }),
    choosePipeline: withTarget((target) => following.choose(target)),
    showAnalysed: withTarget((target) => following.showAnalysed(target)),
    previewScript: withTarget((target) => following.showPayload(target)),
    showCause: withTarget(showCause),
    runPipeline: withTarget((target) => timelines.run(target)),
    showTimeline: (log?: vscode.Uri | { uri: string }) => timelines.showLog(log),
    showPass: (step: Step) => timelines.showPass(step),
    blameOp: () => timelines.followOp("origin"),
    opBefore: () => timelines.followOp("before"),
    opAfter: () => timelines.followOp("after"),
    compare: (clicked?: vscode.Uri, selected?: unknown) => diffs.compare(clicked, selected),
  };
  return vscode.Disposable.from(
    following,
    view,
    diffs,
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`mlirLens.${name}`, run),
    ),
  );
}
