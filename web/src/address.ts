// What the page shows is kept after the # of its address, so that a reload or a link gives the same view.

/** In milliseconds. Browsers refuse to change the address more often than about ten times a second. */
const pause = 120;

const read = (): URLSearchParams => new URLSearchParams(location.hash.slice(1));
const listeners: (() => void)[] = [];
let state = read();
let isRestoring = false;
let isDue = false;
let timer: number | undefined;

function publish(): void {
    timer = undefined;
    if (!isDue) return;
    isDue = false;
    try {
        history.replaceState(null, "", `#${state.toString().replaceAll("%2C", ",")}`);
    } catch {
        // A sandboxed frame has no address of its own.
    }
    timer = window.setTimeout(publish, pause);
}

/** An empty or missing value takes its key out of the address. */
export function remember(values: Record<string, string | number | undefined>): void {
    if (isRestoring) return;
    const before = state.toString();
    for (const [key, value = ""] of Object.entries(values)) {
        if (value === "") state.delete(key);
        else state.set(key, String(value));
    }
    isDue ||= state.toString() !== before;
    if (timer === undefined) publish();
}

/** Anyone may have written the address, so a value can be any text. */
export function recall(key: string): string | undefined {
    return state.get(key) ?? undefined;
}

export function recallNumber(key: string): number | undefined {
    const number = Number.parseFloat(recall(key) ?? "");
    return Number.isFinite(number) ? number : undefined;
}

function restore(listener: () => void): void {
    isRestoring = true;
    try {
        listener();
    } finally {
        isRestoring = false;
    }
}

/** Calls back at once, and whenever the user goes to another address of this page. */
export function followAddress(listener: () => void): void {
    listeners.push(listener);
    restore(listener);
}

addEventListener("hashchange", () => {
    state = read();
    isDue = false;
    listeners.forEach(restore);
});
