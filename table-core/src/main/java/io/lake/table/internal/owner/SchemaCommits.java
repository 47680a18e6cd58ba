package io.lake.table.internal.owner;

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
  public static final String OVERTAKEN = " is not defined as it was when ";

  public static final String OPERATION = "ALTER_SCHEMA";

  private SchemaCommits() {}

  /**
   * Whether the two have one layout, and safe changes or none lead from the first schema to the
   * second.
   */
  public static boolean leadsTo(TableDefinition from, TableDefinition to) {
    return from.withSchema(to.schema()).equals(to)
        && Widenings.leadsTo(from.schema(), to.schema())
        && Widenings.objections(from, to.schema()).isEmpty();
  }

  /**
   * Commits a schema at a time that the caller has taken, with whatever else the transaction has.
   */
  public static void publish(
      TableOwner owner,
      Schema schema,
      InstantTime time,
      InstantTime completion,
      Transaction transaction)
      throws IOException {
    owner.runExclusively(
        state -> {
          TimelineInstant instant =
              TimelineInstant.completed(time, Commit.actionFor(owner.definition()), completion);
          owner.publish(
              new Commit(instant, OPERATION, List.of(), List.of())
                  .addTo(
                      transaction.edit(new Edit.SetSchema(schema)),
                      List.of(),
                      owner,
                      state,
                      schema));
        });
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
}
