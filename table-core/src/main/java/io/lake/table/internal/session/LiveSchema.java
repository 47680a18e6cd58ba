package io.lake.table.internal.session;

import io.lake.table.internal.compact.SchemaChanges;
import io.lake.table.internal.owner.TableOwner;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Changes the schema beside a job's writers. They take a new one when they next begin an instant or
 * a statement, and until then their files stay right under it. Only {@link #advance} waits for
 * storage.
 */
public final class LiveSchema {
  private final TableOwner owner;
  private final SchemaChanges steps;
  private final AtomicInteger changes = new AtomicInteger();
  private volatile long lastBarrier = Long.MIN_VALUE;
  private volatile long published = Long.MIN_VALUE;

  /** Every instant that follows a later barrier than this is written in the present schema. */
  private long barrierBeforeChange = Long.MIN_VALUE;

  private @Nullable Schema wanted;

  public LiveSchema(TableOwner owner) {
    this.owner = owner;
    this.steps = new SchemaChanges(owner);
  }

  /** How often the schema has changed in this session. */
  public int changes() {
    return changes.get();
  }

  public void beforeBarrier(long checkpointId) {
    lastBarrier = checkpointId;
  }

  /** Says that the table has the rows of all intervals before a barrier. */
  public void published(long checkpointId) {
    published = checkpointId;
  }

  /** Asks for a schema, and returns whether the table has it. Refuses one that it cannot take. */
  boolean want(Schema schema) throws IOException {
    if (steps.isReached(schema)) {
      return true;
    }
    if (wanted == null && !steps.isPending()) {
      steps.check(schema);
      wanted = schema;
    }
    return false;
  }

  /** Whether files have to be rewritten, even if compaction is off. */
  boolean isRewriting() throws IOException {
    return steps.isMarked();
  }

  /** Takes the next step, if it is due. For the thread of table services. */
  void advance(CompactionQueue queue) throws IOException {
    if (awaitsMerge(queue) || !owner.times().hasServiceTimes(SchemaChanges.TIMES)) {
      return;
    }
    Schema next = wanted;
    if (next != null) {
      wanted = null;
      steps.begin(next);
      changed();
    } else if (steps.isPending() && !steps.isMarked() && published > barrierBeforeChange) {
      steps.markOldFiles();
    } else if (steps.isPending() && steps.isRewritten(queue.earliestPlan())) {
      steps.finish();
      changed();
    }
  }

  /** A merge has taken its time, and a reader who had passed a later commit would miss its rows. */
  public boolean awaitsMerge(CompactionQueue queue) {
    return owner.definition().mergesOnWrite() && queue.plans() > 0;
  }

  private void changed() {
    changes.incrementAndGet();
    barrierBeforeChange = lastBarrier;
  }

  /**
   * Commits at once a schema that needs no file rewritten, and returns whether the table has it.
   */
  public boolean widen(Schema schema, CompactionQueue queue) throws IOException {
    if (!want(schema)) {
      advance(queue);
    }
    return steps.isReached(schema);
  }
}
