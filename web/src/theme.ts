// The colours that canvases need. Those of the document are in style.css.

import { followAddress, recall, remember } from "./address";
import { data } from "./data";

const storageKey = "furrow-theme";
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const listeners: (() => void)[] = [];
const variables = new Map<string, string>();
let isDark = false;

function apply(dark: boolean): void {
    isDark = dark;
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    variables.clear();
    for (const listener of listeners) listener();
}

/** A browser may refuse storage to a local file, and then only the address keeps the choice. */
function storedTheme(): string | null {
    try {
        return localStorage.getItem(storageKey);
    } catch {
        return null;
    }
}

function applyChoice(): void {
    const chosen = recall("theme") ?? storedTheme();
    apply(chosen === "dark" || (chosen !== "light" && prefersDark.matches));
}

followAddress(applyChoice);
prefersDark.addEventListener("change", applyChoice);

export function switchTheme(): void {
    apply(!isDark);
    const theme = isDark ? "dark" : "light";
    remember({ theme });
    try {
        // Switching back to the system's theme lets other pages follow the system again.
        if (isDark === prefersDark.matches) localStorage.removeItem(storageKey);
        else localStorage.setItem(storageKey, theme);
    } catch {
        // See storedTheme().
    }
}

export function onThemeChange(listener: () => void): void {
    listeners.push(listener);
}

/** One of the variables of style.css. */
export function style(name: string): string {
    let value = variables.get(name);
    if (value === undefined) {
        value = getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
        variables.set(name, value);
    }
    return value;
}

export function font(size = 11, weight = 400): string {
    return `${weight} ${size}px ${style("sans")}`;
}

// Of OKLCH, in which all are equally light. No red, which stands for losses and waits.
const hues = [160, 250, 70, 305, 205, 130, 345, 275, 52, 182, 228];

/** The labels come in the order of importance, so the names that matter most get different colours. */
const ranks = new Map<string, number>();
for (const [name] of data.labels.slice(1)) if (!ranks.has(name)) ranks.set(name, ranks.size);

/** A name has the same colour in the timeline and in the flame graph. */
export function colorOfName(name: string): string {
    const rank = ranks.get(name);
    if (rank === undefined) return style("unmatched");
    const shade = [1, 2, 0][Math.floor(rank / hues.length) % 3];
    return `oklch(${(isDark ? 44 : 76) + 5 * shade}% 0.09 ${hues[rank % hues.length]})`;
}

export function colorOfSeries(index: number, opacity = 1): string {
    return `oklch(${isDark ? 74 : 58}% 0.14 ${hues[index % hues.length]} / ${opacity})`;
}
