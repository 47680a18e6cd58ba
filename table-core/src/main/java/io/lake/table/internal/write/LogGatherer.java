package io.lake.table.internal.write;

import io.lake.table.internal.layout.FileName;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/**
 * Joins the small logs that several writers have for a file group into one file, so that the number
 * of files does not grow with the parallelism. It must get every part of a group, and each writer's
 * in order. Not thread-safe.
 *
 * <p>Writers' keys are disjoint, so only the order of one writer's logs matters. Its own files
 * precede its parts, and a joined file's version is at least that of each part in it and above that
 * of the joined file before.
 */
public final class LogGatherer implements Closeable {
  /** What is known of one file group in one instant. */
  private static final class Target {
    final String stagingDirectory;
    final List<LogPart> parts = new ArrayList<>();
    long bytes;
    int nextVersion;

    Target(String stagingDirectory) {
      this.stagingDirectory = stagingDirectory;
    }
  }

  private record Key(InstantTime instant, FileGroupId group) {}

  private final String writeToken;
  private final long budget;
  private final Storage storage;
  private final Stager stager = new Stager("lake-log-gatherer");
  private final Map<Key, Target> targets = new HashMap<>();

  /** The targets that have parts. The budget bounds these, whereas all targets only grow. */
  private final Set<Target> waiting = new LinkedHashSet<>();

  private final NavigableMap<InstantTime, List<WrittenFile>> staged = new TreeMap<>();
  private InstantTime finished = InstantTime.ZERO;
  private long bufferedBytes;
  private long filesNamed;

  /**
   * @param writeToken three numbers joined by {@code -}, which no writer or other gatherer has
   * @param bufferBytes the memory for parts that wait or are being written
   */
  public LogGatherer(Storage storage, String writeToken, long bufferBytes) {
    this.writeToken = writeToken;
    this.budget = bufferBytes;
    this.storage = storage;
  }

  /** Takes a part, with the directory in which its writer stages the instant. */
  public void add(LogPart part, String stagingDirectory) throws IOException {
    stager.throwIfFailed();
    if (!part.instant().isAfter(finished)) {
      throw new IllegalStateException(
          "A log of instant " + part.instant() + " came after " + finished + " was finished.");
    }
    Target target =
        targets.computeIfAbsent(
            new Key(part.instant(), part.group()), key -> new Target(stagingDirectory));
    target.parts.add(part);
    waiting.add(target);
    target.bytes += part.blocks().length;
    target.nextVersion = Math.max(target.nextVersion, part.version());
    bufferedBytes += part.blocks().length;
    if (target.bytes >= InstantWriter.SMALLEST_FULL_LOG) {
      submit(target);
    }
    if (bufferedBytes > budget / 8 * 7) {
      submitLargestDownTo(budget / 8 * 6);
    }
    stager.awaitAtMost(budget - bufferedBytes);
  }

  /** Ends the instants of all parts so far, and waits until their files are durable. */
  public List<StagedWork> finish() throws IOException {
    stager.throwIfFailed();
    submitLargestDownTo(0);
    stager.awaitAll();
    List<StagedWork> work = new ArrayList<>();
    staged.forEach((instant, files) -> work.add(StagedWork.of(instant, files)));
    finished = staged.isEmpty() ? finished : staged.lastKey();
    staged.clear();
    targets.clear();
    return work;
  }

  /** Abandons what is unfinished. Its staged files are left for the table's owner to drop. */
  @Override
  public void close() {
    targets.clear();
    waiting.clear();
    stager.close();
  }

  private void submitLargestDownTo(long limit) throws IOException {
    List<Target> largestFirst = new ArrayList<>(waiting);
    largestFirst.sort(Comparator.comparingLong(target -> -target.bytes));
    for (int i = 0; bufferedBytes > limit; i++) {
      submit(largestFirst.get(i));
    }
  }

  private void submit(Target target) throws IOException {
    LogPart first = target.parts.get(0);
    FileName name =
        new FileName(first.group().fileId(), first.instant(), target.nextVersion++, writeToken);
    String stagedName = first.instant() + "_" + writeToken + "_" + filesNamed++ + ".log";
    GatheredLog log =
        new GatheredLog(
            name, target.stagingDirectory + "/" + stagedName, new ArrayList<>(target.parts));
    bufferedBytes -= target.bytes;
    waiting.remove(target);
    target.parts.clear();
    target.bytes = 0;
    stager.submit(storage, log, this::collect);
  }

  private void collect(WrittenFile log) {
    staged.computeIfAbsent(log.file().instant(), instant -> new ArrayList<>()).add(log);
  }
}
