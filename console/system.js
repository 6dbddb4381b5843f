// The view of the ring, the shards and the feed.

import { get } from "./api.js";
import { colorOf, drawAreas } from "./areas.js";
import { badge, el, fill, quiet, table } from "./dom.js";
import { count, duration } from "./format.js";
import { layerFor } from "./map.js";
import { scrape } from "./metrics.js";
import { poll } from "./tasks.js";

const REFRESH_MS = 2000;

/** @type {Record<string, Parameters<typeof badge>[1]>} */
const TONES = { alive: "good", suspect: "warn", faulty: "bad", left: "plain" };

/**
 * @param {Ring} ring
 * @param {(string | null)[]} owners
 */
function members(ring, owners) {
  if (ring.self === null) return [quiet("This node is alone, and owns every area.")];
  const rows = ring.members.map(({ address, status }) => {
    const swatch = el("i", { class: "swatch" });
    swatch.style.background = colorOf(ring, address);
    return [
      el("span", {}, swatch, address, address === ring.self && el("small", {}, " this one")),
      owners.length > 0 ? count(owners.filter((owner) => owner === address).length) : "–",
      badge(status, TONES[status]),
    ];
  });
  return [
    table(["Member", "Areas in view", "Status"], rows),
    owners.length === 0 && quiet("Zoom in to see who owns which area."),
  ];
}

/**
 * @param {Stage} stage
 * @param {HTMLElement} section
 */
function watchRing(stage, section) {
  const layer = layerFor(stage);
  let drawnFor = "";
  /** @type {(string | null)[]} */
  let owners = [];
  const load = async () => {
    const ring = await get("v1/ring");
    const view = stage.map.getBounds();
    const wanted = `${ring.checksum} ${view.toBBoxString()}`;
    if (wanted !== drawnFor) owners = await drawAreas(layer, view, ring);
    drawnFor = wanted;
    fill(section, ...members(ring, owners));
  };
  const refresh = poll(REFRESH_MS, load, stage.signal);
  stage.map.on("moveend", refresh);
  stage.signal.addEventListener("abort", () => stage.map.off("moveend", refresh));
}

async function shards() {
  /** @type {{ shards: { shard: number, name: string, buckets: number, trouble: string | null }[] }} */
  const { shards } = await get("v1/shards");
  const metrics = await scrape();
  const rows = shards.map(({ shard, name, buckets, trouble }) => [
    el("span", {}, `${shard} `, el("small", {}, name), trouble && quiet(trouble)),
    count(buckets),
    duration(1000 * (metrics.get(`hailer_feed_lag_seconds{shard="${shard}"}`) ?? NaN)),
    trouble === null ? badge("well", "good") : badge("down", "bad"),
  ]);
  return table(["Shard", "Buckets", "Feed lag", "Status"], rows);
}

async function followers() {
  /** @type {{ triggers: { name: string }[] }} */
  const { triggers } = await get("v1/triggers");
  /** @type {Trigger[]} */
  const reports = await Promise.all(
    triggers.map(({ name }) => get(`v1/triggers/${encodeURIComponent(name)}`)),
  );
  const rows = reports.map(({ name, shards }) => [
    name,
    count(shards.reduce((sum, shard) => sum + shard.cells_behind, 0)),
    count(shards.reduce((sum, shard) => sum + shard.set_aside.length, 0)),
  ]);
  return table(["Follower", "Cells behind", "Set aside"], rows);
}

/** @param {Stage} stage */
export function showSystem(stage) {
  const [ring, store, feed] = ["ring", "shards", "feed"].map((id) => el("div", { id }));
  fill(
    stage.panel,
    el("h2", {}, "System"),
    el("h3", {}, "Ring"),
    ring,
    el("h3", {}, "Shards"),
    store,
    el("h3", {}, "Feed"),
    feed,
  );
  watchRing(stage, ring);
  poll(REFRESH_MS, async () => fill(store, await shards()), stage.signal);
  poll(REFRESH_MS, async () => fill(feed, await followers()), stage.signal);
}
