/** Which syncs a job or a command runs. */
@NullMarked
package io.lake.table.spi.sync.options;

import org.jspecify.annotations.NullMarked;
