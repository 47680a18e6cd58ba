package io.lake.flink.internal.lookup;

import io.lake.LakeException;
import io.lake.flink.internal.types.RowDecoder;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.read.KeyLookup;
import io.lake.table.spi.read.SplitPlanner;
import io.lake.table.spi.scan.LookupKeys;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.functions.LookupFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Answers each probe from one snapshot, which is at most a refresh interval behind the table. */
public final class KeyLookupFunction extends LookupFunction {
  private static final long serialVersionUID = 1;
  private static final Logger LOG = LoggerFactory.getLogger(KeyLookupFunction.class);
  private static final Duration PAUSE = Duration.ofSeconds(1);

  private final LookupJoin join;
  private final int[] columns;
  private final Duration refreshInterval;
  private final int retries;
  private transient @Nullable Session session;

  KeyLookupFunction(LookupJoin join, int[] columns, Duration refreshInterval, int retries) {
    this.join = join;
    this.columns = columns;
    this.refreshInterval = refreshInterval;
    this.retries = retries;
  }

  @Override
  public Collection<RowData> lookup(RowData probe) throws IOException {
    for (int attempt = 0; ; attempt++) {
      try {
        if (session == null) {
          session = new Session();
        }
        return session.lookup(probe);
      } catch (IOException | LakeException e) {
        close();
        if (attempt >= retries || !KeyLookup.mayPass(e)) {
          throw e;
        }
        LOG.warn("A look-up in table {} failed and will be tried again.", join.location(), e);
        Threads.sleep(PAUSE);
      }
    }
  }

  @Override
  public void close() throws IOException {
    Session open = session;
    session = null;
    if (open != null) {
      open.rows.close();
    }
  }

  private final class Session {
    private final Storage storage = join.location().open();
    private final Probes probes = new Probes(join, columns);
    private final RowDecoder decoder = new RowDecoder(join.type(), join.readSchema());
    private final KeyLookup rows;
    private @Nullable LookupKeys keys;
    private long refreshedAt;

    Session() throws IOException {
      rows = new KeyLookup(storage, join.readSchema());
    }

    List<RowData> lookup(RowData probe) throws IOException {
      if (keys == null
          || Duration.ofNanos(System.nanoTime() - refreshedAt).compareTo(refreshInterval) >= 0) {
        SplitPlanner snapshot = join.snapshot(storage);
        rows.advanceTo(snapshot);
        keys = snapshot.lookupKeys();
        // Taken last, so that probes get their turn even if a refresh outlasts the interval.
        refreshedAt = System.nanoTime();
      }
      List<RowData> matches = new ArrayList<>(1);
      for (String key : probes.recordKeys(probe, keys)) {
        for (Bytes datum : rows.get(Bytes.utf8(key))) {
          RowData row = decoder.decode(datum);
          if (probes.matches(probe, row)) {
            matches.add(row);
          }
        }
      }
      return matches;
    }
  }
}
