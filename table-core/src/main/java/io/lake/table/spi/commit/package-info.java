/** The commit role: a job's tasks stage work, and its session publishes and compacts it. */
@NullMarked
package io.lake.table.spi.commit;

import org.jspecify.annotations.NullMarked;
