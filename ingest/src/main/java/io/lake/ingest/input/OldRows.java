package io.lake.ingest.input;

import java.io.Serializable;
import java.util.List;

/**
 * What a run needs to know about the rows that its source's updates and deletes replace.
 *
 * @param wanted whether an update gives its old row before its new one
 * @param filtered the columns, other than the key's, that a transform's filter may look at
 * @param passesDeletes whether that filter looks at {@link Records#DELETED} too
 * @param unnests whether the transform makes several rows of one
 */
public record OldRows(boolean wanted, List<String> filtered, boolean passesDeletes, boolean unnests)
    implements Serializable {
  public static final OldRows NONE = new OldRows(false, List.of(), true, false);
  public static final OldRows WHERE_KNOWN = new OldRows(true, List.of(), true, false);
}
