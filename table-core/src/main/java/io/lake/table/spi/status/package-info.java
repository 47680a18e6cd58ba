/**
 * A table's health, read from storage alone. The command, the page, the system table and the
 * metrics all show this.
 */
@NullMarked
package io.lake.table.spi.status;

import org.jspecify.annotations.NullMarked;
