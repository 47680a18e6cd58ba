package io.lake.table.internal.storage.hadoop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.storage.Storage;
import io.lake.table.testing.StorageContract;
import io.lake.table.testing.gcs.GcsServer;
import io.lake.table.testing.gcs.GcsServer.Fault;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The real connector against a loopback server. */
class GcsStorageTest extends StorageContract {
  private static final byte[] MINE = {1, 2, 3};
  private static final byte[] THEIRS = {4, 5, 6};

  /** The connector reports every injected error. A logger lives only while it is referred to. */
  private static final Logger CONNECTOR = Logger.getLogger("com.google.cloud.hadoop");

  private static GcsServer server;
  private String directory;

  @BeforeAll
  static void start() throws IOException {
    CONNECTOR.setLevel(Level.OFF);
    server = new GcsServer();
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @Override
  protected Storage newStorage() throws IOException {
    server.inject(request -> null);
    directory = "tables/" + UUID.randomUUID();
    return server.location(directory).open();
  }

  /** With the connector's own retries off, each error reaches Lake. */
  private Storage withoutClientRetries() throws IOException {
    return server.location(directory).with(Map.of("hadoop.fs.gs.http.max.retry", "0")).open();
  }

  private static AtomicInteger failOnce(String request, Fault fault) {
    AtomicInteger matches = new AtomicInteger();
    server.inject(seen -> seen.contains(request) && matches.getAndIncrement() == 0 ? fault : null);
    return matches;
  }

  @Test
  void aJobRunsThroughThrottlingErrorsAndLostReplies() throws Exception {
    List<Fault> faults =
        List.of(new Fault(429, false), new Fault(503, false), new Fault(500, true));
    AtomicInteger requests = new AtomicInteger();
    server.inject(
        request -> {
          int number = requests.incrementAndGet();
          return number % 61 == 0 ? faults.get(number / 61 % faults.size()) : null;
        });
    runJob(withoutClientRetries());
    assertThat(requests.get() / 61).isGreaterThan(10);
  }

  @Test
  void aCreateWhoseReplyIsLostHasWon() throws IOException {
    AtomicInteger uploads = failOnce("PUT /session", new Fault(503, true));
    assertThat(withoutClientRetries().createIfAbsent("entry", MINE)).isTrue();
    assertThat(uploads).hasPositiveValue();
    assertThat(storage.read("entry")).isEqualTo(MINE);
  }

  @Test
  void aMoveWhoseReplyIsLostIsDone() throws IOException {
    storage.write("staged", MINE);
    AtomicInteger moves = failOnce("/moveTo/", new Fault(503, true));
    assertThat(withoutClientRetries().move("staged", "placed")).isTrue();
    assertThat(moves).hasValue(1);
    assertThat(storage.read("placed")).isEqualTo(MINE);
  }

  @Test
  void aFrozenMoveDoesNotUndoLaterOnes() throws IOException {
    storage.write("version", new byte[] {0});
    storage.write("first", MINE);
    storage.write("second", THEIRS);
    whileFrozenAt(
        "PUT /session",
        () -> storage.move("first", "version") && storage.move("second", "version"));
    storage.move("first", "version");
    assertThat(storage.exists("second")).isFalse();
    assertThat(storage.read("version")).isEqualTo(THEIRS);
  }

  @Test
  void aFileThatIsReplacedUnderAReaderIsNotMissing() throws IOException {
    storage.replace("lease", MINE);
    whileFrozenAt(
        "alt=media",
        () -> {
          storage.replace("lease", THEIRS);
          return true;
        });
    assertThat(storage.read("lease")).isEqualTo(THEIRS);
  }

  @Test
  void anInterruptPublishesNoPartOfAFile() throws Exception {
    byte[] content = new byte[3 << 20];
    new Random(1).nextBytes(content);
    Thread caller = Thread.currentThread();
    CountDownLatch interrupted = new CountDownLatch(1);
    whileFrozenAt(
        "POST /upload",
        () -> {
          caller.interrupt();
          return interrupted.await(1, TimeUnit.MINUTES);
        });
    assertThatThrownBy(() -> storage.createIfAbsent("entry", content))
        .isInstanceOf(InterruptedIOException.class);
    assertThat(Thread.interrupted()).isTrue();
    interrupted.countDown();
    assertTimeoutPreemptively(
        Duration.ofMinutes(1),
        () -> {
          while (!storage.exists("entry")) {
            Thread.sleep(10);
          }
        });
    assertThat(Arrays.equals(storage.read("entry"), content)).isTrue();
  }

  @Test
  void aRefusalIsNotRepeatedAndNotTakenForAMissingFile() throws IOException {
    storage.write("file", MINE);
    server.inject(request -> new Fault(403, false));
    for (ThrowingCallable call :
        List.<ThrowingCallable>of(
            () -> storage.read("file"),
            () -> storage.exists("file"),
            () -> storage.list(""),
            () -> storage.move("file", "other"),
            () -> storage.delete("file"))) {
      assertThatThrownBy(call)
          .hasMessageStartingWith("Cannot ")
          .hasMessageContaining(directory)
          .hasMessageNotContaining("attempts");
    }
  }

  @Test
  void aKeyFileAuthenticatesInEverySpelling(@TempDir Path keys) throws Exception {
    for (String option :
        List.of(
            "gcp.credentials-file",
            "hadoop.fs.gs.auth.service.account.json.keyfile",
            "properties.hadoop.google.cloud.auth.service.account.json.keyfile")) {
      String file = server.writeKeyFile(keys.resolve(option)).toString();
      Map<String, String> options = new HashMap<>(server.options());
      options.remove("hadoop.fs.gs.auth.type");
      options.put(option, file);
      TableLocation location = new TableLocation(storage.location(), options);
      server.authorizations().clear();
      location.open().write("file", MINE);
      assertThat(server.authorizations()).contains("Bearer " + GcsServer.TOKEN);
      assertThat(location.settings()).containsEntry(TableLocation.GCP_CREDENTIALS_FILE, file);
    }
  }

  /** Holds the first such request while a rival works. */
  private static void whileFrozenAt(String request, Callable<Boolean> rival) {
    AtomicBoolean first = new AtomicBoolean(true);
    server.inject(
        seen -> {
          if (seen.contains(request) && first.getAndSet(false)) {
            assertThatCode(rival::call).doesNotThrowAnyException();
          }
          return null;
        });
  }
}
