package io.lake.sync.internal.bigquery;

import io.lake.table.spi.common.Text;
import io.lake.table.spi.table.InstantTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Records what BigQuery may be reading of a table. It is saved before anything new is listed, so
 * after a crash it may keep too much but never too little.
 *
 * @param manifest the manifest that BigQuery's definition names; null before the first is made
 * @param pin keeps the base files of that manifest
 * @param listed the sync's own files that a manifest lists, or is about to
 * @param earlierPins until when each is kept for queries that are still running
 * @param retired the sync's own files that nothing lists, and until when each is kept
 */
record Ledger(
    @Nullable String manifest,
    @Nullable InstantTime pin,
    Set<String> listed,
    Map<InstantTime, Long> earlierPins,
    Map<String, Long> retired) {

  static final Ledger EMPTY = new Ledger(null, null, Set.of(), Map.of(), Map.of());
  private static final String VERSION = "1";

  /** Also keeps the base files at an instant, and more files of the sync's own. */
  Ledger keeping(InstantTime instant, Set<String> files) {
    Set<String> all = new HashSet<>(listed);
    all.addAll(files);
    Map<String, Long> stillRetired = new HashMap<>(retired);
    stillRetired.keySet().removeAll(files);
    return new Ledger(
        manifest,
        pin == null || instant.isBefore(pin) ? instant : pin,
        all,
        earlierPins,
        stillRetired);
  }

  /** New queries now read only this, and the rest is kept until a time. */
  Ledger published(String newManifest, InstantTime instant, Set<String> files, long until) {
    Map<InstantTime, Long> pins = new HashMap<>(earlierPins);
    if (pin != null && !pin.equals(instant)) {
      pins.put(pin, until);
    }
    Map<String, Long> unlisted = new HashMap<>(retired);
    listed.stream()
        .filter(file -> !files.contains(file))
        .forEach(file -> unlisted.put(file, until));
    return new Ledger(newManifest, instant, Set.copyOf(files), pins, unlisted);
  }

  /** Without what had to be kept only until now. */
  Ledger at(long now) {
    Map<InstantTime, Long> pins = new HashMap<>(earlierPins);
    pins.values().removeIf(until -> until <= now);
    Map<String, Long> files = new HashMap<>(retired);
    files.values().removeIf(until -> until <= now);
    return new Ledger(manifest, pin, listed, pins, files);
  }

  Optional<InstantTime> earliestPin() {
    return Stream.concat(Stream.ofNullable(pin), earlierPins.keySet().stream())
        .min(Comparator.naturalOrder());
  }

  /** A line for each fact, with any path last. No path has a line break. */
  String toText() {
    List<String> lines = new ArrayList<>();
    if (manifest != null) {
      lines.add("manifest " + manifest);
    }
    if (pin != null) {
      lines.add("pin " + pin);
    }
    listed.forEach(file -> lines.add("listed " + file));
    earlierPins.forEach((instant, until) -> lines.add("earlier-pin " + until + " " + instant));
    retired.forEach((file, until) -> lines.add("retired " + until + " " + file));
    Collections.sort(lines);
    lines.add(0, VERSION);
    return String.join("\n", lines) + "\n";
  }

  /** Throws {@link IllegalArgumentException} for anything that {@link #toText} does not write. */
  static Ledger parse(String text) {
    List<String> lines = text.lines().toList();
    if (lines.isEmpty() || !lines.get(0).equals(VERSION)) {
      throw new IllegalArgumentException("it is not of version " + VERSION);
    }
    String manifest = null;
    InstantTime pin = null;
    Set<String> listed = new HashSet<>();
    Map<InstantTime, Long> earlierPins = new HashMap<>();
    Map<String, Long> retired = new HashMap<>();
    for (String line : lines.subList(1, lines.size())) {
      String rest = afterWord(line);
      switch (word(line)) {
        case "manifest" -> manifest = rest;
        case "pin" -> pin = new InstantTime(rest);
        case "listed" -> listed.add(ownFile(rest));
        case "earlier-pin" ->
            earlierPins.put(new InstantTime(afterWord(rest)), Long.valueOf(word(rest)));
        case "retired" -> retired.put(ownFile(afterWord(rest)), Long.valueOf(word(rest)));
        default -> throw new IllegalArgumentException("it has the line " + Text.quote(line));
      }
    }
    return new Ledger(manifest, pin, listed, earlierPins, retired);
  }

  /** These files get deleted, so a damaged ledger must not be able to name one of the table's. */
  private static String ownFile(String path) {
    if (!(path.endsWith(".bqdelta") || path.startsWith(Publication.ROOT))
        || ("/" + path).contains("/../")) {
      throw new IllegalArgumentException("it names the file " + Text.quote(path));
    }
    return path;
  }

  private static String word(String line) {
    return line.substring(0, Math.max(0, line.indexOf(' ')));
  }

  private static String afterWord(String line) {
    return line.substring(line.indexOf(' ') + 1);
  }
}
