import "uplot/dist/uPlot.min.css";

import { followAddress, recall, remember } from "./address";
import { addCharts } from "./charts";
import { data, type SectionName } from "./data";
import { leadTo } from "./details";
import { button, element, link } from "./dom";
import { FlameCard } from "./flame";
import { addSummary } from "./summary";
import { TableCard } from "./table";
import { switchTheme } from "./theme";
import { Timeline } from "./timeline/timeline";

// Last, as they override the libraries' rules.
import "./style.css";
import "./parts.css";

const tableSections: [SectionName, string][] = [
    ["ranges", "Ranges"],
    ["cpu", "CPU"],
    ["functions", "Functions"],
    ["memory", "Memory"],
    ["locks", "Locks"],
    ["events", "Events"],
];

const navigation = element("nav");

/** Charts measure their parents, so a section is in the document before it is filled. */
function addSection(id: string, title: string): HTMLElement {
    const section = Object.assign(element("section"), { id });
    document.querySelector("main")?.append(section);
    navigation.append(link(title, `#${id}`));
    return section;
}

function addCard(section: HTMLElement): HTMLElement {
    return section.appendChild(element("div.card"));
}

document.title = `${data.title} · Furrow`;
const themeSwitch = button("◐", switchTheme, "Switch between light and dark");
document.body.prepend(element("header", element("span.brand", "Furrow"), navigation, themeSwitch));

addSummary(addSection("summary", "Summary"));
if (data.timeline.threads.length > 0 || data.charts.length > 0 || data.profile) {
    const section = addSection("timeline", "Timeline");
    leadTo(new Timeline(addCard(section), section));
    if (data.charts.length > 0) addCharts(addCard(section));
}
if (data.flames.length > 0 || data.profile) new FlameCard(addCard(addSection("flame", "Flame graph")));
for (const [name, title] of tableSections) {
    const tables = data.tables.filter((table) => table.section === name);
    if (tables.length === 0) continue;
    const section = addSection(name, title);
    for (const table of tables) new TableCard(addCard(section), table);
}

function scrollToSection(id = ""): void {
    document.getElementById(id)?.closest("section")?.scrollIntoView();
}

// Following a link to a section would replace all that the address remembers.
addEventListener("click", (event) => {
    const anchor = event.target instanceof Element ? event.target.closest("a[href^='#']") : null;
    if (!(anchor instanceof HTMLAnchorElement) || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    remember({ at: anchor.hash.slice(1) });
    scrollToSection(anchor.hash.slice(1));
});
followAddress(() => scrollToSection(recall("at")));
