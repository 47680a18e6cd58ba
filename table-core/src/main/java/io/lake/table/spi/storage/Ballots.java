package io.lake.table.spi.storage;

import io.lake.table.spi.common.Threads;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;

/**
 * Create-if-absent for a store that has no atomic one, from files with unique names and a listing
 * that shows every finished write. It is Paxos with one acceptor, the directory: rivals agree on
 * the file's content before anyone writes it. So one that was paused at any point can at worst
 * write the same bytes again, and it holds nobody up meanwhile.
 */
final class Ballots {
  private static final int ATTEMPTS = 20;
  private static final String CLAIM = ".claim";
  private static final String OFFER = ".offer";

  private final Storage storage;
  private final String path;
  private final String directory;

  /**
   * Starts the names of this path's ballots. The rest is a round and a random id, so that they sort
   * by rank.
   */
  private final String prefix;

  private final UUID id = UUID.randomUUID();

  private Ballots(Storage storage, String path) {
    int slash = path.lastIndexOf('/');
    this.storage = storage;
    this.path = path;
    this.directory = path.substring(0, Math.max(0, slash));
    this.prefix = path.substring(0, slash + 1) + ".ballot-" + path.substring(slash + 1) + "-";
  }

  /**
   * Returns false if the file has a rival's content, which this call may have been the one to
   * write.
   */
  static boolean createIfAbsent(Storage storage, String path, byte[] content) throws IOException {
    return new Ballots(storage, path).elect(content);
  }

  private boolean elect(byte[] own) throws IOException {
    int round = 0;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
      String ballot = String.format(Locale.ROOT, "%s%06d-%s", prefix, round, id);
      storage.write(ballot + CLAIM, new byte[0]);
      NavigableSet<String> seen = list();
      Optional<byte[]> offer = leads(ballot, seen) ? contentToOffer(seen, own) : Optional.empty();
      if (offer.isPresent()) {
        storage.replace(ballot + OFFER, offer.get());
        seen = list();
      }
      // Ballots are deleted only once the file is there, so this look must come after the listings.
      boolean decided = storage.exists(path);
      if (decided || (offer.isPresent() && leads(ballot, seen))) {
        if (!decided) {
          storage.replace(path, offer.orElseThrow());
        }
        boolean won = Arrays.equals(decided ? storage.read(path) : offer.orElseThrow(), own);
        for (String file : seen) {
          storage.delete(file);
        }
        return won;
      }
      round =
          1
              + Math.max(
                  round,
                  seen.isEmpty()
                      ? 0
                      : Integer.parseInt(
                          seen.last().substring(prefix.length(), prefix.length() + 6)));
      Threads.sleep(Duration.ofMillis(ThreadLocalRandom.current().nextLong(10L * attempt + 1)));
    }
    throw new IOException(
        "Too many writers are creating " + storage.location() + "/" + path + " at once.");
  }

  private static boolean leads(String ballot, NavigableSet<String> seen) {
    return !seen.isEmpty() && seen.last().startsWith(ballot);
  }

  /**
   * The highest offer so far may have won already, so it is offered again. Empty if the ballots are
   * being deleted.
   */
  private Optional<byte[]> contentToOffer(NavigableSet<String> seen, byte[] own)
      throws IOException {
    Optional<String> earlier =
        seen.descendingSet().stream().filter(file -> file.endsWith(OFFER)).findFirst();
    try {
      return Optional.of(earlier.isPresent() ? storage.read(earlier.get()) : own);
    } catch (NoSuchFileException decidedMeanwhile) {
      return Optional.empty();
    }
  }

  private NavigableSet<String> list() throws IOException {
    return storage.list(directory).stream()
        .map(child -> directory.isEmpty() ? child.name() : directory + "/" + child.name())
        .filter(file -> file.startsWith(prefix))
        .collect(Collectors.toCollection(TreeSet::new));
  }
}
