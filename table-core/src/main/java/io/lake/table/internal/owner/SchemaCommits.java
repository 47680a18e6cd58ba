package io.lake.table.internal.owner;

import io.lake.LakeException;
import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.journal.Transaction;
import io.lake.table.internal.key.Widenings;
import io.lake.table.internal.timeline.Action;
import io.lake.table.internal.timeline.MetadataReader;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.apache.avro.Schema;

/**
 * Changes a table's schema, by a commit that has no files. Such a commit is never undone: files of
 * earlier instants may have been written after it, with its types.
 */
public final class SchemaCommits {
  private static final String OPERATION = "ALTER_SCHEMA";

  private SchemaCommits() {}

  /** Whether the table is as wanted, or becomes so by taking the wanted schema. */
  public static boolean canBecome(TableDefinition table, TableDefinition wanted) {
    return table.withSchema(wanted.schema()).equals(wanted)
        && Widenings.widens(table.schema(), wanted.schema())
        && Widenings.objections(table, wanted.schema()).isEmpty();
  }

  /** For a job, once it has published the work of its checkpoint and before it reserves a time. */
  public static void commitForJob(TableOwner owner, Schema schema) throws IOException {
    if (!owner.definition().schema().equals(schema)) {
      InstantTime time = owner.times().reserve();
      owner.times().markUsed(time.plusMillis(1));
      publish(owner, schema, time, time.plusMillis(1));
    }
  }

  /** For a command, which leaves a stopped job's checkpoint restorable. */
  public static void commitForCommand(TableOwner owner, Schema schema) throws IOException {
    if (!owner.definition().schema().equals(schema)) {
      publish(owner, schema, owner.nextCommandTime(), owner.nextCommandTime());
    }
  }

  public static boolean isSchemaCommit(Storage storage, TimelineInstant instant)
      throws IOException {
    return instant.isCompleted()
        && (instant.action() == Action.COMMIT || instant.action() == Action.DELTA_COMMIT)
        && MetadataReader.read(storage, Staging.pathOf(instant))
            .path("operationType")
            .asText()
            .equals(OPERATION);
  }

  /**
   * The schema for the files of an instant that completes after later ones. Reads as of those will
   * meet the files, so their types must be no wider than any of theirs.
   */
  public static Schema forFilesOf(InstantTime time, TableOwner owner, TableState state)
      throws IOException {
    Optional<TimelineInstant> first =
        state.timeline().commits().stream()
            .filter(commit -> commit.time().isAfter(time))
            .min(Comparator.comparing(TimelineInstant::completedAt));
    String json =
        first.isEmpty()
            ? ""
            : MetadataReader.read(owner.storage(), Staging.pathOf(first.get()))
                .path("extraMetadata")
                .path("schema")
                .asText();
    return json.startsWith("{")
        ? Schemas.withoutMetaColumns(Schemas.parseRecord(json))
        : owner.definition().schema();
  }

  private static void publish(
      TableOwner owner, Schema schema, InstantTime time, InstantTime completion)
      throws IOException {
    owner.runExclusively(
        state -> {
          TableDefinition table = owner.definition();
          if (!canBecome(table, table.withSchema(schema))) {
            throw new LakeException(
                "The schema of table "
                    + owner.storage().location()
                    + " was changed meanwhile. Try again.");
          }
          TimelineInstant instant =
              TimelineInstant.completed(time, Commit.actionFor(table), completion);
          Commit commit = new Commit(instant, OPERATION, List.of(), List.of());
          Transaction transaction = new Transaction().edit(new Edit.SetSchema(schema));
          owner.publish(commit.addTo(transaction, List.of(), owner, state, schema));
        });
  }
}
