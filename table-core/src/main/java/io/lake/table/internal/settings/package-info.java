/** What a table remembers of the options that it was given. */
@NullMarked
package io.lake.table.internal.settings;

import org.jspecify.annotations.NullMarked;
