/** How long history stays: cleaning, archiving, savepoints and pins. */
@NullMarked
package io.lake.table.internal.retention;

import org.jspecify.annotations.NullMarked;
