/** The sync role: what a system that tables are published to implements and is shown. */
@NullMarked
package io.lake.table.spi.sync;

import org.jspecify.annotations.NullMarked;
