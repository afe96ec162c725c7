// The colours that canvases need. Those of the document are in style.css.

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

apply(prefersDark.matches);
prefersDark.addEventListener("change", () => apply(prefersDark.matches));

export function switchTheme(): void {
    apply(!isDark);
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
const hues = [160, 250, 70, 305, 205, 115, 345, 275, 50, 140, 225, 92];

/** A name has the same colour in the timeline and in the flame graph. */
export function colorOfName(name: string): string {
    let hash = 2166136261;
    for (let at = 0; at < name.length; at++) hash = Math.imul(hash ^ name.charCodeAt(at), 16777619);
    hash = (hash ^ (hash >>> 15)) >>> 0;
    const lightness = (isDark ? 45 : 78) + 3.5 * ((hash >>> 8) % 3);
    return `oklch(${lightness}% ${isDark ? 0.085 : 0.095} ${hues[hash % hues.length]})`;
}

export function colorOfSeries(index: number, opacity = 1): string {
    return `oklch(${isDark ? 74 : 58}% 0.14 ${hues[index % hues.length]} / ${opacity})`;
}
