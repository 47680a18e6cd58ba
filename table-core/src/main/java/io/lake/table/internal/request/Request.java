package io.lake.table.internal.request;

import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.retention.FileSwap;
import io.lake.table.internal.retention.Retention;
import io.lake.table.internal.write.BadRowFiles;
import io.lake.table.internal.write.WrittenFile;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Intent;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.avro.Schema;

/** What a command or a statement asks of the job that owns its table. */
public sealed interface Request {
  /** Asks only whether the job is there. */
  record Ping() implements Request {}

  record Compact() implements Request {}

  record Clean(Retention retention) implements Request {}

  /** Is answered once the table has this schema, or one that has followed it. */
  record Alter(Schema schema) implements Request {}

  record Swap(FileSwap swap) implements Request {}

  /**
   * Takes rows that were set aside out of their files, given by path with the digests of their
   * lines.
   */
  record DropBadRows(Map<String, Set<String>> lines) implements Request {
    public void run(TableOwner owner) throws IOException {
      for (Map.Entry<String, Set<String>> file : lines.entrySet()) {
        owner.checkNotFenced();
        BadRowFiles.remove(owner.storage(), file.getKey(), file.getValue());
      }
    }
  }

  /** Creates a commit's savepoint, or deletes it. */
  record Savepoint(InstantTime commit, boolean keep) implements Request {}

  /**
   * Changes for the job's writers to apply, in one instant.
   *
   * @param schema the Avro schema in which the rows are encoded
   * @param intent with no basis
   * @param seen the table's last time when the statement began
   * @param reads whether the changes were made from the table's rows as of that time
   * @param positions how far the changes take the statement's input
   * @param partitions those that an overwrite has rows for
   * @param staged in the place of row files, the new rows and the deletes of a statement that
   *     replaces files of an append-only table
   */
  record Statement(
      String tableId,
      String schema,
      Intent intent,
      InstantTime seen,
      boolean reads,
      Map<String, String> positions,
      List<RowFile> files,
      Set<String> partitions,
      List<WrittenFile> staged)
      implements Request {
    /**
     * What the journal records beside the request's id. It differs if a job that was drained goes
     * on, and so sends more.
     */
    public String fingerprint(String id) {
      return id + "/" + rows();
    }

    public long rows() {
      return files.stream().mapToLong(RowFile::rows).sum()
          + staged.stream().mapToLong(written -> written.file().records()).sum();
    }

    /** The length of each of its files, by path. */
    public Map<String, Long> lengths() {
      Map<String, Long> lengths = new HashMap<>();
      files.forEach(file -> lengths.put(file.path(), file.length()));
      staged.forEach(written -> lengths.put(written.stagedPath(), written.file().length()));
      return lengths;
    }

    public long bytes() {
      return files.stream().mapToLong(RowFile::length).sum();
    }
  }
}
