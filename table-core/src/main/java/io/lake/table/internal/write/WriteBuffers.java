package io.lake.table.internal.write;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The memory for files that are being filled or written, shared by the writers of any number of
 * tables on one thread. When it runs low, the largest buffers of any table are flushed.
 */
public final class WriteBuffers {
  final long budget;
  final ChunkPool pool;
  final Stager stager = new Stager("lake-log-writer");
  private final List<InstantWriter> writers = new ArrayList<>();
  private long filling;

  public WriteBuffers(long budget) {
    this.budget = budget;
    this.pool = new ChunkPool(budget);
  }

  void join(InstantWriter writer) {
    writers.add(writer);
  }

  /** The last writer to leave ends the writes that are still under way. */
  void leave(InstantWriter writer) {
    if (writers.remove(writer) && writers.isEmpty()) {
      pool.clear();
      stager.close();
    }
  }

  void count(long bytes) {
    filling += bytes;
  }

  /** Returns once what is being filled and written fits the budget. */
  void makeRoom() throws IOException {
    // Starts before the budget is spent, so that rows keep coming while the files are written.
    if (filling > budget / 8 * 7) {
      Map<FileBuffer<?>, InstantWriter> owners = new LinkedHashMap<>();
      writers.forEach(writer -> writer.largestFirst().forEach(file -> owners.put(file, writer)));
      List<FileBuffer<?>> files = new ArrayList<>(owners.keySet());
      files.sort(FileBuffer.LARGEST_FIRST);
      for (int i = 0; i < files.size() && filling > budget / 8 * 6; i++) {
        requireNonNull(owners.get(files.get(i))).submit(files.get(i));
      }
    }
    stager.awaitAtMost(budget - filling);
  }
}
