/* What makes a lock's name. */
#ifndef ZKL_NAME_H
#define ZKL_NAME_H

/* A leading '/' does not count. */
static inline const char *zkl_name_normal(const char *name)
{
    return name + (*name == '/');
}

/* What is wrong with a normalised name, in words that follow "the name", or NULL. */
const char *zkl_name_fault(const char *name);

#endif
