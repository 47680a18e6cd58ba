package io.lake.replicate.source;

import io.lake.replicate.database.Address;
import io.lake.replicate.database.Database;
import io.lake.replicate.model.Selection;
import io.lake.replicate.mysql.MySql;
import io.lake.replicate.postgres.Postgres;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.location.TableLocation;
import java.io.IOException;
import java.io.Serializable;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HexFormat;

/**
 * What is replicated, and where to.
 *
 * @param interval between commits, and between looks at the database's catalog
 * @param once whether to end on reaching the changes from before the start
 */
public record Origin(
    Address address, Selection selection, TableLocation warehouse, Duration interval, boolean once)
    implements Serializable {
  private static final Duration LOCK_WAIT = Duration.ofSeconds(5);
  private static final Duration PAUSE = Duration.ofMillis(100);

  public Database connect() throws SQLException {
    // It follows from the command, so that it can be removed even if the warehouse is gone.
    String name =
        "lake_"
            + HexFormat.of()
                .toHexDigits(
                    KeyHash.of(Bytes.utf8(address.database() + "\n" + warehouse.path())).low());
    return address.postgres()
        ? new Postgres(address, selection, name)
        : new MySql(address, selection, name);
  }

  /** Waits for the server to notice a job that has just died, and returns false if one lives. */
  public static boolean lock(Database database) throws SQLException, IOException {
    long deadline = System.nanoTime() + LOCK_WAIT.toNanos();
    while (!database.tryLock()) {
      if (System.nanoTime() > deadline) {
        return false;
      }
      Threads.sleep(PAUSE);
    }
    return true;
  }
}
