package io.lake.ingest;

import static java.util.Objects.requireNonNull;

import io.lake.ingest.input.Compression;
import io.lake.ingest.input.SourceFile;
import io.lake.table.spi.location.TableLocation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps each position with its content when files are renamed, rotated or packed. A position moves
 * only when its own file no longer has that content, as two files may well hold the same rows.
 */
final class FileMoves {
  /** Such as {@code app.json.2.gz} or {@code app.json-20260131}. */
  private static final Pattern ROTATED =
      Pattern.compile("(.*\\.[A-Za-z]+)[._-](\\d[\\d_-]*)(" + Compression.SUFFIX + ")?");

  private static final String LOCAL = "file:/";

  private final FileFeed feed;
  private final Map<String, String> positions;

  /**
   * Changes to the positions, which wait for rows to be committed with. Any run finds them again.
   */
  private final Map<String, String> uncommitted = new HashMap<>();

  private final Set<String> renamed = new HashSet<>();

  /**
   * @param positions is kept current
   */
  FileMoves(FileFeed feed, Map<String, String> positions) {
    this.feed = feed;
    this.positions = positions;
  }

  /**
   * Moves the positions to where a listing has their content, and returns the order to read it in.
   */
  List<SourceFile> follow(List<SourceFile> listed) throws IOException {
    if (listed.isEmpty()) {
      return listed;
    }
    Map<String, SourceFile> byPath = new HashMap<>();
    listed.forEach(file -> byPath.put(file.path(), file));
    String prefix = feed.prefixOf(listed.get(0));
    Map<String, FilePosition> lost = known(prefix, listed.get(0));
    Set<String> knownPaths = Set.copyOf(lost.keySet());
    Map<String, FilePosition> found = new HashMap<>();
    List<SourceFile> strangers = new ArrayList<>();
    for (SourceFile file : listed) {
      FilePosition own = lost.get(file.path());
      if (own != null && FileFeed.startsWith(file, own)) {
        lost.remove(file.path());
        found.put(file.path(), own.foundIn(file));
      } else {
        strangers.add(file);
      }
    }
    Map<String, FilePosition> left = new HashMap<>();
    Set<SourceFile> copies = new HashSet<>();
    Lost candidates = new Lost(lost, byPath.keySet());
    Map<Long, List<String>> elsewhere =
        strangers.isEmpty() ? Map.of() : otherLocalFiles(prefix, knownPaths);
    for (SourceFile file : strangers) {
      Origin origin = candidates.originOf(file);
      if (origin != null) {
        lost.remove(origin.path());
        left.put(origin.path(), FilePosition.NONE);
        found.put(file.path(), origin.positionIn(file));
        renamed.add(file.path());
      } else if (takeFromElsewhere(file, elsewhere.getOrDefault(file.modified(), List.of()))) {
        lost.remove(file.path());
      } else if (isCopy(file, byPath)) {
        copies.add(file);
      }
    }
    lost.forEach((path, position) -> left.put(path, position.asGone()));
    left.putAll(found);
    left.forEach((path, position) -> set(prefix + path, position));
    return inOrder(listed.stream().filter(file -> !copies.contains(file)).toList(), knownPaths);
  }

  /** The moves that must be committed with the next rows, which may be this file's. */
  Map<String, String> takeWith(SourceFile file) {
    renamed.remove(file.path());
    Map<String, String> moves = Map.copyOf(uncommitted);
    uncommitted.clear();
    return moves;
  }

  /** The positions that have rows, by path. A source that is one file knows of no other. */
  private Map<String, FilePosition> known(String prefix, SourceFile first) {
    boolean single = first.toString().equals(TableLocation.of(feed.source().location()).path());
    Map<String, FilePosition> known = new TreeMap<>();
    positions.forEach(
        (name, text) -> {
          if (name.startsWith(prefix) && (!single || name.equals(feed.nameOf(first)))) {
            known.put(name.substring(prefix.length()), FilePosition.parse(text));
          }
        });
    known.values().removeIf(position -> position.rows() == 0);
    return known;
  }

  /** The names of the local files that other sources have, by their times of modification. */
  private Map<Long, List<String>> otherLocalFiles(String prefix, Set<String> knownPaths) {
    Map<Long, List<String>> names = new HashMap<>();
    positions.forEach(
        (name, text) -> {
          if (prefix.startsWith(LOCAL)
              && name.startsWith(LOCAL)
              && !(name.startsWith(prefix)
                  && knownPaths.contains(name.substring(prefix.length())))) {
            names
                .computeIfAbsent(FilePosition.parse(text).modified(), time -> new ArrayList<>())
                .add(name);
          }
        });
    return names;
  }

  /** Gives a file the position that it had before it, or its directory, became another source. */
  private boolean takeFromElsewhere(SourceFile file, List<String> names) throws IOException {
    for (String name : names) {
      FilePosition read = FilePosition.parse(requireNonNull(positions.get(name)));
      String path = name.substring(LOCAL.length() - 1);
      if (read.rows() > 0
          && read.describes(file)
          && Files.notExists(Path.of(path))
          && SourceFile.haveSameColumns(path, file.toString())
          && read.digest().equals(file.digest(file.length()))) {
        set(name, FilePosition.NONE);
        set(feed.nameOf(file), read.foundIn(file));
        return true;
      }
    }
    return false;
  }

  private void set(String name, FilePosition position) {
    String text = position.toString();
    if (!text.equals(positions.put(name, text))) {
      uncommitted.put(name, text);
    }
  }

  /** A rotation by copy, or by packing, that has yet to empty or delete the original. */
  private static boolean isCopy(SourceFile file, Map<String, SourceFile> byPath)
      throws IOException {
    Matcher rotated = ROTATED.matcher(file.path());
    String plain = file.path().replaceFirst(Compression.SUFFIX + "$", "");
    for (String path : List.of(plain, rotated.matches() ? rotated.group(1) : plain)) {
      SourceFile original = byPath.get(path);
      if (original != null && !original.equals(file) && file.isCopyOf(original)) {
        return true;
      }
    }
    return false;
  }

  /**
   * Name order, but what was renamed is older than what is new, and a log's rotations go by age.
   */
  private List<SourceFile> inOrder(List<SourceFile> files, Set<String> knownPaths) {
    Set<String> paths = new HashSet<>(knownPaths);
    files.forEach(file -> paths.add(file.path()));
    Map<String, List<SourceFile>> logs = new LinkedHashMap<>();
    for (SourceFile file : files) {
      Matcher rotated = ROTATED.matcher(file.path());
      String log =
          rotated.matches() && paths.contains(rotated.group(1)) ? rotated.group(1) : file.path();
      logs.computeIfAbsent(log, path -> new ArrayList<>()).add(file);
    }
    Comparator<SourceFile> age =
        Comparator.comparingLong(SourceFile::modified).thenComparingInt(FileMoves::youth);
    return logs.values().stream()
        .flatMap(rotations -> rotations.stream().sorted(age))
        .sorted(Comparator.comparing(file -> !renamed.contains(file.path())))
        .toList();
  }

  /** A count grows with age. Dates are left in name order. */
  private static int youth(SourceFile file) {
    Matcher rotated = ROTATED.matcher(file.path());
    if (!rotated.matches()) {
      return 1;
    }
    return rotated.group(2).matches("\\d{1,3}") ? -Integer.parseInt(rotated.group(2)) : 0;
  }

  /** The positions whose files no longer have their content. */
  private static final class Lost {
    private final Map<String, FilePosition> byPath;
    private final Set<String> listed;
    private final Map<Long, List<String>> byLength = new HashMap<>();
    private final SortedSet<Long> recentLengths = new TreeSet<>();

    /**
     * @param byPath the caller removes those that it has found
     */
    Lost(Map<String, FilePosition> byPath, Set<String> listed) {
      this.byPath = byPath;
      this.listed = listed;
      byPath.forEach(
          (path, position) -> {
            byLength.computeIfAbsent(position.length(), length -> new ArrayList<>()).add(path);
            if (!position.gone()) {
              recentLengths.add(position.length());
            }
          });
    }

    @Nullable Origin originOf(SourceFile file) throws IOException {
      SortedSet<Long> lengths = new TreeSet<>(recentLengths);
      if (withLength(file.length(), false).anyMatch(origin -> origin.read().describes(file))) {
        lengths.add(file.length());
      }
      if (lengths.isEmpty()) {
        return null;
      }
      List<Origin> origins = new ArrayList<>();
      for (boolean unpacked : List.of(false, true)) {
        file.digests(lengths, unpacked)
            .forEach(
                (length, digest) ->
                    withLength(length, unpacked)
                        .filter(origin -> origin.read().digest().equals(digest))
                        .forEach(origins::add));
      }
      return origins.stream()
          .filter(origin -> origin.explains(file, listed.contains(origin.path())))
          .max(
              Comparator.comparingLong((Origin origin) -> origin.read().length())
                  .thenComparing(origin -> origin.read().describes(file)))
          .orElse(null);
    }

    private Stream<Origin> withLength(long length, boolean unpacked) {
      return byLength.getOrDefault(length, List.of()).stream()
          .filter(byPath::containsKey)
          .map(path -> new Origin(path, requireNonNull(byPath.get(path)), unpacked));
    }
  }

  /** A position whose content a file starts with. */
  private record Origin(String path, FilePosition read, boolean unpacked) {
    /** Whether the file is that one, and not a later one that happens to have the same rows. */
    boolean explains(SourceFile file, boolean nameReused) {
      if (path.equals(file.path()) || !SourceFile.haveSameColumns(path, file.path())) {
        return false;
      }
      if (read.describes(file) || read.gone()) {
        return read.describes(file);
      }
      if (!nameReused && isOfSameSeries(file)) {
        return false;
      }
      // A local rename keeps the time, so something else has to speak for it.
      String stem = path.replaceFirst("\\.[^./]*$", "");
      return nameReused
          || !file.directory().scheme().equals("file")
          || (!unpacked && file.length() > read.length())
          || file.path().matches("(?s)" + Pattern.quote(stem) + "[._-].*");
    }

    /** As {@code export-3.csv} is with {@code export-1.csv}. Rotations are no series. */
    private boolean isOfSameSeries(SourceFile file) {
      return !ROTATED.matcher(path).matches()
          && path.replaceAll("\\d+", "0").equals(file.path().replaceAll("\\d+", "0"));
    }

    FilePosition positionIn(SourceFile file) throws IOException {
      if (!unpacked) {
        return read.foundIn(file);
      }
      if (file.isInsideUnpackedLine(read.length())) {
        throw FileFeed.halfWritten(file);
      }
      return new FilePosition(
          file.length(), file.modified(), file.digest(file.length()), read.rows(), false, false);
    }
  }
}
