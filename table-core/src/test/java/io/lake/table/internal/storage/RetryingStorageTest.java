package io.lake.table.internal.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.table.spi.common.Threads;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.storage.Storage.InputFile;
import io.lake.table.testing.MemoryStorage;
import io.lake.table.testing.WatchedStorage;
import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class RetryingStorageTest {
  private static final Retries QUICK = new Retries(4, Duration.ofMillis(1));
  private static final byte[] MINE = {1};

  private final MemoryStorage files = new MemoryStorage();
  private final WatchedStorage watched = new WatchedStorage(files);
  private final Storage storage = new RetryingStorage(watched, QUICK);

  private AtomicInteger fail(String operation, int times, Supplier<IOException> failure) {
    AtomicInteger calls = new AtomicInteger();
    watched.watch(
        call -> {
          if (call.operation().equals(operation) && calls.incrementAndGet() <= times) {
            throw failure.get();
          }
        });
    return calls;
  }

  @Test
  void aFailedCreateDoesNotClaimARivalsFile() throws IOException {
    files.write("entry", new byte[] {2});
    fail("createIfAbsent", 1, IOException::new);
    assertThat(storage.createIfAbsent("entry", MINE)).isFalse();
  }

  @Test
  void aStagedFileIsSentAgainAndAReadGoesOn() throws IOException {
    fail("close", 3, IOException::new);
    storage.write("file", MINE);
    fail("read", 3, IOException::new);
    try (InputFile file = storage.open("file")) {
      byte[] content = new byte[1];
      file.readFully(0, content, 0, 1);
      assertThat(content).isEqualTo(MINE);
    }
  }

  @Test
  void theClientNeverSeesTheCallersClassLoader() throws IOException {
    Set<ClassLoader> seen = new HashSet<>();
    watched.watch(call -> seen.add(Thread.currentThread().getContextClassLoader()));
    Threads.withLoader(
        new ClassLoader() {},
        () -> {
          storage.write("large", new byte[5 << 20]);
          return storage.read("large");
        });
    assertThat(seen).containsExactly(WatchedStorage.class.getClassLoader());
  }

  @Test
  void repeatsOnlyWhatMayPassAndNotForEver() {
    Map.of(
            "503 Service Unavailable", 4,
            "429 Too Many Requests", 4,
            "Slow Down (Service: S3, Status Code: 503, Request ID: 1)", 4,
            "Connection reset", 4,
            "403 Forbidden", 1,
            "No such bucket (Service: Amazon S3; Status Code: 404; Error Code: NoSuchBucket)", 1)
        .forEach(
            (message, attempts) -> {
              AtomicInteger calls =
                  fail("list", 100, () -> new IOException("Failed", new IOException(message)));
              assertThatThrownBy(() -> storage.list("a")).hasMessageContaining("Cannot list");
              assertThat(calls).as(message).hasValue(attempts);
            });
  }
}
