package io.lake.table.internal.write;

import io.lake.table.spi.common.SpillFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The memory for files that are being filled or written, shared by the writers of any number of
 * tables on one thread. When it runs low, the largest buffers of any table are written as files or,
 * if those would be small, spilled to the local disk until the instant ends.
 */
public final class WriteBuffers {
  /** As a budget, asks for a share of the heap. */
  public static final long SHARE_OF_HEAP = 0;

  private static final long SMALLEST_SHARE = 64 << 20;
  private static final long LARGEST_SHARE = 256 << 20;
  private static final long WORTH_A_FILE = 4 << 20;

  /** The instances in this JVM that have a writer, among which an eighth of the heap is shared. */
  private static final AtomicInteger IN_USE = new AtomicInteger();

  final ChunkPool pool = new ChunkPool();
  final SpillArea spills;
  final Stager stager = new Stager("lake-log-writer");
  private final long ownBudget;
  private final Path spillDirectory;
  private final long heap = Runtime.getRuntime().maxMemory();
  private final List<InstantWriter> writers = new ArrayList<>();
  private long filling;

  public WriteBuffers(long budget) {
    this(budget, SpillFile.defaultDirectory());
  }

  public WriteBuffers(long budget, Path spillDirectory) {
    this.ownBudget = budget;
    this.spillDirectory = spillDirectory;
    this.spills = new SpillArea(spillDirectory);
  }

  /** As it was given, and so maybe {@link #SHARE_OF_HEAP}. */
  public long givenBudget() {
    return ownBudget;
  }

  public Path spillDirectory() {
    return spillDirectory;
  }

  long budget() {
    return ownBudget != SHARE_OF_HEAP
        ? ownBudget
        : Math.max(SMALLEST_SHARE, Math.min(LARGEST_SHARE, heap / 8 / Math.max(1, IN_USE.get())));
  }

  void join(InstantWriter writer) {
    if (writers.isEmpty()) {
      IN_USE.incrementAndGet();
    }
    writers.add(writer);
  }

  /** The last writer to leave ends the writes that are still under way. */
  void leave(InstantWriter writer) {
    if (writers.remove(writer) && writers.isEmpty()) {
      IN_USE.decrementAndGet();
      stager.close();
      pool.trimTo(0);
      spills.clear();
    }
  }

  void count(long bytes) {
    filling += bytes;
  }

  /** Returns once what is being filled and written fits the budget. */
  void makeRoom() throws IOException {
    long budget = budget();
    // Starts before the budget is spent, so that rows keep coming while the files are written.
    if (filling > budget / 8 * 7) {
      freeDownTo(budget / 8 * 6, Math.min(WORTH_A_FILE, budget / 16));
    }
    stager.awaitAtMost(budget - filling);
    pool.trimTo(budget - filling - stager.bytes());
  }

  private void freeDownTo(long limit, long worthAFile) throws IOException {
    record Owned(InstantWriter writer, FileBuffer<?> file) {}
    List<Owned> files = new ArrayList<>();
    writers.forEach(writer -> writer.files().forEach(file -> files.add(new Owned(writer, file))));
    files.sort(Comparator.comparing(Owned::file, FileBuffer.LARGEST_FIRST));
    for (int i = 0; i < files.size() && filling > limit; i++) {
      if (files.get(i).file() instanceof RowFileBuffer file
          && file.rows.size() < worthAFile
          && file.rows.isWorthSpilling()) {
        filling -= file.bytes();
        file.rows.spill();
        filling += file.bytes();
      } else {
        files.get(i).writer().submit(files.get(i).file());
      }
    }
  }
}
