/* The data movement kernels. One program serves every type. */

#define WORD(layout, i, j, w) (AT(layout, i, j) * p.words + (w))

kernel void copy(ARGUMENTS(uint4, uint))
{
    FOR_MY_ELEMENTS(i, j)
    for (int w = 0; w < p.words; w++)
        c[WORD(p.c, i, j, w)] = a[WORD(p.a, i, j, w)];
}

kernel void set(ARGUMENTS(uint4, uint))
{
    FOR_MY_ELEMENTS(i, j)
    {
        const uint4 value = i == j ? beta : alpha;
        const uint words[4] = {value.s0, value.s1, value.s2, value.s3};
        for (int w = 0; w < p.words; w++)
            c[WORD(p.c, i, j, w)] = words[w];
    }
}

/* With `backward` the kernel scatters: the lists then index C. */
kernel void gather(ARGUMENTS(uint4, uint), global const int *indices)
{
    FOR_MY_ELEMENTS(i, j)
    {
        const long row = p.row_list < 0 ? i : indices[p.row_list + i];
        const long column = p.column_list < 0 ? j : indices[p.column_list + j];
        for (int w = 0; w < p.words; w++)
            if (p.backward)
                c[WORD(p.c, row, column, w)] = a[WORD(p.a, i, j, w)];
            else
                c[WORD(p.c, i, j, w)] = a[WORD(p.a, row, column, w)];
    }
}

/* Word w of row i, counted from column `left`. An element has 1, 2 or 4 words. */
#define TEAM_WORD(i, w) c[WORD(p.c, i, left + ((w) >> p.words / 2), (w) & (p.words - 1))]

/* A round of TEAM exchanges is made at once. Each work-item traces the two rows of one exchange
   back through the round, to find their source rows. */
kernel TEAMWORK void swap(ARGUMENTS(uint4, uint))
{
    local int partners[TEAM];
    const int me = get_local_id(0), step = p.backward ? -1 : 1;
    const long left = get_group_id(0) * TEAM_WORDS / p.words;
    const int width = min((p.cols - left) * p.words, (long)TEAM_WORDS);
    for (long done = 0; done < p.rows; done += TEAM) {
        const int count = min(p.rows - done, (long)TEAM);
        const int start = p.backward ? p.rows - 1 - done : done, mine = start + step * me;
        const int2 to = (int2)(mine, me < count ? a[AT(p.a, mine, 0)] - 1 - p.first : mine);
        partners[me] = to.s1;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

        int2 from = to;
        for (int s = count - 1; s >= 0; s--) {
            const int2 place = start + step * s, partner = partners[s];
            from = from == place ? partner : from == partner ? place : from;
        }
        uint2 held[TEAM_WORDS];
#pragma unroll
        for (int w = 0; w < TEAM_WORDS; w++)
            if (me < count && w < width)
                held[w] = (uint2)(TEAM_WORD(from.s0, w), TEAM_WORD(from.s1, w));
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

#pragma unroll
        for (int w = 0; w < TEAM_WORDS; w++) {
            if (me < count && w < width) {
                TEAM_WORD(to.s0, w) = held[w].s0;
                TEAM_WORD(to.s1, w) = held[w].s1;
            }
        }
    }
}
