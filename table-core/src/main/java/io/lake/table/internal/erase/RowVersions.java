package io.lake.table.internal.erase;

import io.lake.LakeException;
import io.lake.table.internal.journal.Journal;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.merge.SliceReader;
import io.lake.table.internal.scan.ScanSplit;
import io.lake.table.internal.scan.SplitReader;
import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.internal.storage.DamagedFileException;
import io.lake.table.internal.write.BadRowFiles;
import io.lake.table.internal.write.BadRowLine;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.scan.ScanRequest;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * The rows of one file, live or not, for an erasure's condition to test. Any process can read them.
 *
 * @param split null for a file of rows that were set aside
 */
public record RowVersions(TableDefinition table, @Nullable ScanSplit split, String badRowFile)
    implements Serializable {
  /**
   * Takes the name of a version, and a datum of {@link Schemas#allNullable} that is valid during
   * the call.
   */
  public interface Visitor {
    void accept(String version, Bytes row) throws IOException;
  }

  /**
   * What a version's name says. A row that was set aside has only a key, which is made from its
   * fingerprint.
   */
  record Name(String partition, String commitTime, String key) {
    static Name parse(String text) {
      String[] parts = text.split("\0", 3);
      return new Name(parts[0], parts[1], parts[2]);
    }

    static Name of(SplitReader row) throws IOException {
      return new Name(row.partition(), row.commitTime().toString(), row.key().toString());
    }

    boolean isSetAside() {
      return commitTime.isEmpty();
    }

    static Name of(BadRowLine line) {
      return new Name("", "", line.fingerprint().toString());
    }

    @Override
    public String toString() {
      return partition + "\0" + commitTime + "\0" + key;
    }
  }

  static List<RowVersions> allOf(TableSnapshot snapshot) throws IOException {
    List<RowVersions> all = new ArrayList<>();
    List<ScanSplit> files = snapshot.planEveryFile(ScanRequest.ALL);
    Set<DataFile> live =
        snapshot.allSlices().stream()
            .flatMap(slice -> slice.files().stream())
            .collect(Collectors.toSet());
    if (files.stream()
        .map(split -> split.groups().get(0).slice().files().get(0))
        .anyMatch(
            file ->
                !live.contains(file) && snapshot.definition().isRewrittenAfter(file.instant()))) {
      throw new LakeException(
          "Table "
              + snapshot.storage().location()
              + " still has files from before a column was renamed or filled, in which a condition would look at the wrong values."
              + " Remove them first with `lake clean --retention 0s`, or erase by key.");
    }
    files.forEach(split -> all.add(new RowVersions(snapshot.definition(), split, "")));
    BadRowFiles.list(snapshot.storage())
        .forEach(path -> all.add(new RowVersions(snapshot.definition(), null, path)));
    return all;
  }

  public void read(Storage storage, Visitor visitor) throws IOException {
    if (split == null) {
      for (String text : BadRowFiles.linesOf(storage, badRowFile)) {
        BadRowLine line = new BadRowLine(table, text);
        visitor.accept(Name.of(line).toString(), line.row());
      }
      return;
    }
    read(
        storage,
        split,
        Schemas.allNullable(table.schema()),
        row -> visitor.accept(Name.of(row).toString(), row.row()));
  }

  /**
   * Passes over a file that has gone since it was planned. The caller must then find out whether
   * its rows are in another.
   */
  static void read(
      Storage storage, ScanSplit split, Schema columns, Threads.IoConsumer<SplitReader> visitor)
      throws IOException {
    try (SplitReader rows = new SplitReader(storage, split, columns, SliceReader.MERGE_BYTES)) {
      while (rows.next()) {
        visitor.accept(rows);
      }
    } catch (DamagedFileException e) {
      requireGone(storage, split.groups().get(0).slice().files().get(0), e);
    }
  }

  static void requireGone(Storage storage, DataFile file, DamagedFileException failure)
      throws IOException {
    if (Journal.read(storage).orElseThrow().state().files().contains(file)) {
      throw failure;
    }
  }
}
