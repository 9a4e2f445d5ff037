// Prints a manifest as JSON, the way video.js's parsers read it: node parse.cjs FILE
const fs = require("fs");
const path = require("path");
const { Parser } = require("m3u8-parser");
const mpd = require("mpd-parser");

function playlist(file) {
  const parser = new Parser();
  parser.on("warn", ({ message }) => {
    // Only playlists of live streams need a sequence number.
    if (!message.startsWith("defaulting")) throw new Error(`${file}: ${message}`);
  });
  parser.push(fs.readFileSync(file, "utf8"));
  parser.end();
  const { manifest } = parser;
  const audio = Object.values(manifest.mediaGroups?.AUDIO ?? {}).flatMap(Object.values);
  for (const entry of [...(manifest.playlists ?? []), ...(manifest.iFramePlaylists ?? []), ...audio]) {
    entry.media = playlist(path.join(path.dirname(file), entry.uri));
  }
  return manifest;
}

const file = process.argv[2];
const parsed = file.endsWith(".mpd") ? mpd.parse(fs.readFileSync(file, "utf8"), { manifestUri: "" }) : playlist(file);
console.log(JSON.stringify(parsed));
