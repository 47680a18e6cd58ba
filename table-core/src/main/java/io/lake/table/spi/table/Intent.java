package io.lake.table.spi.table;

import java.io.Serializable;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a job's rows are to be applied to the table.
 *
 * @param overwrite null unless the rows replace those of some partitions
 * @param basis null unless the job reads the table that it writes
 * @param bounded whether such a job ends, so that its rows rest on the basis to the last
 * @param wholeUpdates whether both halves of each update come from one call, so that no aligned
 *     barrier can part them
 * @param input null unless the source passes over what the table already has. Then it names the
 *     source, and starts the name of any source that shares its positions
 */
public record Intent(
    Kind kind,
    @Nullable Overwrite overwrite,
    @Nullable Basis basis,
    boolean bounded,
    boolean wholeUpdates,
    @Nullable String input,
    Set<Trait> traits)
    implements Serializable {
  /** Upserts, or appends if the table has no key. */
  public static final Intent INSERT = of(Kind.INSERT);

  public static final Intent UPDATE = of(Kind.UPDATE);
  public static final Intent DELETE = of(Kind.DELETE);

  /** The statement. The rows of any but an insert may have been read from the table. */
  public enum Kind {
    INSERT,
    OVERWRITE,
    UPDATE,
    DELETE,
    /** Its deletes also keep their keys out of the table. */
    ERASE,
    /** Its changes only name keys, which an erasure is to keep out no longer. */
    READMIT
  }

  /** What a statement does with its changes, as far as that bears on which rows stay. */
  public enum Trait {
    /** A before-image is only the row that arrived last, so a late row has one too. */
    INFERRED_BEFORE_IMAGES,
    /** An update may come as a delete and an insert. */
    SPLIT_UPDATES,
    /** A key's rows are one running result, so none that follows its delete is late. */
    RUNNING_RESULTS,
    /**
     * The rows are a database's changes. They may have log positions, and an insert is a row that
     * the database has just made, which so follows any delete of its key.
     */
    CHANGE_EVENTS,
    /** The rows make a new table, which then takes the place of another. */
    REPLACES_TABLE,

    /**
     * The input is unbounded, so the job takes requests from those who would otherwise wait for
     * good.
     */
    ENDLESS,
    /** A row may leave out columns, which keep their stored values. */
    PARTIAL_ROWS,
    /** Among those may be the ordering field. */
    UNORDERED_ROWS,
    /**
     * Of several inputs, only some set a partition column. A retraction then clears it like any
     * other column, or it would outlast the deletes of all inputs.
     */
    UNSHARED_PARTITION,
    /** A change event that turns out to be bad may be set aside. */
    SETS_BAD_ROWS_ASIDE,
    /** The job may give the table new columns, and values in them, at any moment. */
    ADDS_COLUMNS
  }

  public static Intent of(Kind kind) {
    return new Intent(kind, null, null, false, false, null, Set.of());
  }

  public static Intent toOverwrite(Overwrite partitions) {
    return new Intent(Kind.OVERWRITE, partitions, null, false, false, null, Set.of());
  }

  /** The same, for a job whose rows were made from those of the table. */
  public Intent reading(Basis read, boolean ends) {
    return new Intent(kind, overwrite, read, ends, wholeUpdates, input, traits);
  }

  public Intent withWholeUpdates(boolean whole) {
    return new Intent(kind, overwrite, basis, bounded, whole, input, traits);
  }

  public Intent withTraits(Set<Trait> found) {
    return new Intent(kind, overwrite, basis, bounded, wholeUpdates, input, Set.copyOf(found));
  }

  public boolean has(Trait trait) {
    return traits.contains(trait);
  }

  public Intent withInput(String source) {
    return new Intent(kind, overwrite, basis, bounded, wholeUpdates, source, traits);
  }

  public Intent with(Trait trait) {
    return with(Set.of(trait));
  }

  public Intent with(Set<Trait> more) {
    return withTraits(Stream.concat(traits.stream(), more.stream()).collect(Collectors.toSet()));
  }

  /** Whether it erases keys or readmits them. */
  public boolean changesErasures() {
    return kind == Kind.ERASE || kind == Kind.READMIT;
  }

  /** Whether it takes rows out of an append-only table, and so replaces files. */
  public boolean replacesFilesOf(TableDefinition table) {
    return table.isAppendOnly() && kind != Kind.INSERT && !changesErasures();
  }

  /** Whether the rows are stored ones with new values, which no ordering value can make stale. */
  public boolean update() {
    return kind == Kind.UPDATE;
  }

  /**
   * The partitions whose rows a statement replaces.
   *
   * @param partition the text of the values that some or all partition columns must have
   * @param onlyWritten whether, of the partitions that match, those are spared for which the
   *     statement has no row. One that is named in full is never spared
   */
  public record Overwrite(Map<String, String> partition, boolean onlyWritten)
      implements Serializable {
    public static final Overwrite TABLE = new Overwrite(Map.of(), false);

    public Overwrite {
      partition = Map.copyOf(partition);
    }

    /** Whether no row of the table can be left. */
    public boolean coversTable(TableDefinition table) {
      return partition.isEmpty() && !sparesUnwritten(table);
    }

    public boolean sparesUnwritten(TableDefinition table) {
      return onlyWritten && partition.size() < table.partitionFields().size();
    }
  }

  /**
   * The state in which a job reads the table that it writes. It must still hold when the job has
   * taken the table over, so that no commit comes between what the job read and its own commit.
   *
   * @param tableId empty if Lake had not made the table yet
   * @param complete false if a copy-on-write table had committed rows that readers could not see
   * @param readAt the one time as of which the job reads the table, so that a running job can take
   *     its rows; null if there is none
   */
  public record Basis(
      String tableId, InstantTime dataVersion, boolean complete, @Nullable InstantTime readAt)
      implements Serializable {
    public Basis withReadAt(@Nullable InstantTime time) {
      return new Basis(tableId, dataVersion, complete, time);
    }
  }
}
