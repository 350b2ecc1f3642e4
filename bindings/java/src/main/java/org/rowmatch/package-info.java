/**
 * Decision tables, filters, decisions and flows, compiled to native code. Start at {@link
 * org.rowmatch.Model}.
 */
package org.rowmatch;
