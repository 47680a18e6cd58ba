package io.lake.table.internal.tombstone;

import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Upkeep of tombstone files. */
public final class Tombstones {
  private Tombstones() {}

  /**
   * Stages one file with the tombstones of the committed inputs whose instant is to be kept.
   *
   * @return empty, leaving no file, if none is kept
   */
  public static Optional<TombstoneFile> fold(
      Storage storage,
      List<TombstoneFile> inputs,
      Predicate<InstantTime> keep,
      String stagingDirectory,
      String name)
      throws IOException {
    String path = stagingDirectory + "/" + name;
    try (OutputStream out = storage.create(path)) {
      TombstoneWriter writer = new TombstoneWriter(out);
      long kept = 0;
      for (TombstoneFile input : inputs) {
        kept += copy(storage, input, keep, writer);
      }
      if (kept > 0) {
        return Optional.of(writer.finish(name));
      }
    }
    storage.delete(path);
    return Optional.empty();
  }

  private static long copy(
      Storage storage, TombstoneFile input, Predicate<InstantTime> keep, TombstoneWriter writer)
      throws IOException {
    long copied = 0;
    try (TombstoneReader reader = TombstoneReader.open(storage, input)) {
      InstantTime judged = null;
      boolean kept = false;
      while (reader.next()) {
        if (!reader.instant().equals(judged)) {
          judged = reader.instant();
          kept = keep.test(judged);
        }
        if (kept) {
          writer.write(
              reader.instant(),
              reader.hashHigh(),
              reader.hashLow(),
              reader.ordering(),
              reader.logPosition());
          copied++;
        }
      }
    }
    return copied;
  }
}
