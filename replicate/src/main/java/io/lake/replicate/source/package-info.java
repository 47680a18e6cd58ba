/** The task that copies tables and follows the log. */
@NullMarked
package io.lake.replicate.source;

import org.jspecify.annotations.NullMarked;
