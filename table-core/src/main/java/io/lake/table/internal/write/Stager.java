package io.lake.table.internal.write;

import io.lake.table.spi.common.Threads;
import io.lake.table.spi.storage.Storage;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Writes full buffers on background threads. All methods are for the writer's thread. After one
 * failure every later call fails, since the instant can no longer be complete.
 */
final class Stager implements Closeable {
  private static final int THREADS = 8;
  private static final int CLOSE_SECONDS = 10;

  private record Task<T>(FileBuffer<T> buffer, Future<Optional<T>> done, Consumer<T> onStaged) {}

  private record Failure(Storage table, Throwable cause) {}

  private final ExecutorService threads;
  private final Deque<Task<?>> tasks = new ArrayDeque<>();
  private final AtomicReference<@Nullable Failure> failure = new AtomicReference<>();
  private long bytes;

  Stager(String name) {
    threads = Threads.lane(name, THREADS);
  }

  /** {@code onStaged} sees the files in the order of their submission. */
  <T> void submit(Storage table, FileBuffer<T> buffer, Consumer<T> onStaged) throws IOException {
    bytes += buffer.bytes();
    tasks.add(new Task<>(buffer, threads.submit(() -> stage(table, buffer)), onStaged));
    while (!tasks.isEmpty() && tasks.getFirst().done().isDone()) {
      retire(tasks.getFirst());
    }
  }

  /** The memory of the buffers that are not yet written. */
  long bytes() {
    return bytes;
  }

  /** Waits until the buffers not yet written take no more than so many bytes. */
  void awaitAtMost(long limit) throws IOException {
    while (bytes > limit && !tasks.isEmpty()) {
      retire(tasks.getFirst());
    }
  }

  void awaitAll() throws IOException {
    while (!tasks.isEmpty()) {
      retire(tasks.getFirst());
    }
  }

  void throwIfFailed() throws IOException {
    Failure first = failure.get();
    if (first != null) {
      throw new IOException(
          "Table %s: cannot stage a file: %s. Nothing of this instant was committed."
              .formatted(first.table().location(), first.cause()),
          first.cause());
    }
  }

  /** Abandons what is not yet written, and gives the threads a moment to close their streams. */
  @Override
  public void close() {
    threads.shutdownNow();
    tasks.clear();
    try {
      threads.awaitTermination(CLOSE_SECONDS, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Empty if this file or another has failed. */
  private <T> Optional<T> stage(Storage table, FileBuffer<T> buffer) {
    try {
      return failure.get() == null ? Optional.of(buffer.stage(table)) : Optional.empty();
    } catch (Throwable e) {
      failure.compareAndSet(null, new Failure(table, e));
      return Optional.empty();
    }
  }

  private <T> void retire(Task<T> oldest) throws IOException {
    Optional<T> file = Threads.await(oldest.done());
    throwIfFailed();
    tasks.removeFirst();
    bytes -= oldest.buffer().bytes();
    oldest.onStaged().accept(file.orElseThrow());
    oldest.buffer().release();
  }
}
