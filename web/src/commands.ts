// The commands that the page offers. src/report/html has quoted every name in them.

import { data, type Thread } from "./data";
import { element } from "./dom";
import { epochSeconds } from "./format";

export function commandBlock(command: string): HTMLElement {
    return element("code.command", command);
}

/** Prints what the threads did from `begin` to `end`. */
export function viewCommand(begin: number, end: number, threads: Thread[]): string {
    const words = ["furrow view"];
    const hasTimes = data.duration > 0 || data.begin !== "0";
    if (hasTimes)
        words.push(`--begin ${epochSeconds(Math.floor(begin))} --end ${epochSeconds(Math.ceil(end))}`);
    const filters = threads.map((thread) => thread.filter);
    if (!filters.includes("")) words.push(`--filter '${filters.join(" || ")}'`);
    const { traces = data.commands.traces } = threads[0];
    words.push(threads.every((thread) => thread.traces === traces) ? traces : data.commands.traces);
    return words.join(" ");
}

/** Makes a page that gives its whole timeline to this stretch. */
export function zoomCommand(begin: number, end: number): string {
    const first = Math.max(Math.floor(begin), 0);
    const times = [first, Math.max(Math.ceil(end), first + 1)].map((time) => (time / 1e9).toFixed(9));
    return `${data.commands.report} --html detail.html --zoom ${times.join(",")}`;
}
